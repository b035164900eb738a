package io.nilwatch.upstream;

import io.nilwatch.attribution.ServerId;
import io.nilwatch.upstream.ServerFingerprint.Proof;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Which process is at a server's address, so that the members of a fleet can compare theirs. */
final class ServerIdentity {
  private static final long TRUSTED = TimeUnit.SECONDS.toNanos(2);

  private record Reading(User as, long at) {}

  private final String address;
  private ServerId id;

  /** Null while one is due. */
  private @Nullable Reading reading;

  /** What was found since the standing connection was made, if that was one process. */
  private @Nullable ServerId first;

  private boolean leadsToSeveral;

  ServerIdentity(String address) {
    this.address = address;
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

  /** Makes an old reading due again, and gives the user that took it. Null for any other. */
  @Nullable User expire() {
    Reading last = reading;
    if (last == null || System.nanoTime() - last.at <= TRUSTED) {
      return null;
    }
    reading = null;
    return last.as;
  }

  /** In both ways, since another sidecar's user may have only one of the two rights. */
  CompletableFuture<?> read(OwnConnection connection) {
    User user = connection.user();
    return ServerFingerprint.of(connection)
        .thenAccept(
            process -> {
              boolean unanswered =
                  Stream.of(Proof.values()).anyMatch(proof -> process.awaits(proof, user));
              reading = unanswered ? null : new Reading(user, System.nanoTime());
              onFound(process);
            });
  }

  /** Where one address leads to several servers, nothing tells which of them a client is on. */
  private void onFound(ServerFingerprint process) {
    ServerId found = process.toId(address);
    first = first == null ? found : first;
    leadsToSeveral |= !found.mayBe(first);
    id = leadsToSeveral ? ServerFingerprint.UNKNOWN.toId(address) : found;
  }
}
