package io.nilwatch.upstream;

import io.nilwatch.attribution.ServerId;
import io.nilwatch.resp.Batch;
import io.nilwatch.resp.Reply;
import io.nilwatch.session.Credentials;
import io.nilwatch.session.OperatorLog;
import io.nilwatch.session.ServerInfo;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Which process is at a server's address, so that the members of a fleet can compare theirs. */
final class ServerIdentity {
  private static final long TRUSTED = TimeUnit.SECONDS.toNanos(2);

  private record Reading(Credentials as, long at) {}

  private final String address;
  private final AclCache rights;
  private ServerId id;

  /** Null while one is due. */
  private @Nullable Reading reading;

  /** What was found since the standing connection was made, if that was one process. */
  private @Nullable ServerId first;

  private boolean leadsToSeveral;

  ServerIdentity(String address, OperatorLog log) {
    this.address = address;
    rights = new AclCache(log);
    id = ServerFingerprint.UNKNOWN.toId(address);
  }

  ServerId id() {
    return id;
  }

  boolean isDue() {
    return reading == null;
  }

  /** It may be another process next time. */
  void onConnectionLost() {
    reading = null;
    first = null;
    leadsToSeveral = false;
  }

  /** Makes an old reading due again, and gives the login that took it. Null for any other. */
  @Nullable Credentials expire() {
    Reading last = reading;
    if (last == null || System.nanoTime() - last.at <= TRUSTED) {
      return null;
    }
    reading = null;
    return last.as;
  }

  /** In both ways, since another sidecar's user may have only one of the two rights. */
  CompletableFuture<?> read(OwnConnection connection, Credentials as, ServerInfo info) {
    return askIfAllowed(connection, as, "INFO", Batch.of("INFO", "server"))
        .thenAcceptBoth(
            askIfAllowed(connection, as, "COMMAND", ServerFingerprint.askCommandOrder(info)),
            (server, order) -> {
              boolean answered = !server.isError("BUSY") && !order.equals(OwnConnection.LOST);
              reading = answered ? new Reading(as, System.nanoTime()) : null;
              onFound(ServerFingerprint.UNKNOWN.withRunId(server).withCommandOrder(order));
            });
  }

  /** Where one address leads to several servers, nothing tells which of them a client is on. */
  private void onFound(ServerFingerprint process) {
    ServerId found = process.toId(address);
    first = first == null ? found : first;
    leadsToSeveral |= !found.mayBe(first);
    id = leadsToSeveral ? ServerFingerprint.UNKNOWN.toId(address) : found;
  }

  private CompletableFuture<Reply> askIfAllowed(
      OwnConnection connection, Credentials as, String right, Batch command) {
    if (!rights.mayRun(as, right)) {
      return CompletableFuture.completedFuture(Reply.NIL);
    }
    return connection
        .send(command)
        .thenApply(
            replies -> {
              rights.noteOptional(as, right, replies.get(0));
              return replies.get(0);
            });
  }
}
