package io.nilwatch.upstream;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.nilwatch.attribution.ServerId;
import io.nilwatch.command.Key;
import io.nilwatch.resp.Batch;
import io.nilwatch.resp.Reply;
import io.nilwatch.session.ServerInfo;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Tells one server process from another at the same address. Either part is empty until it is
 * known.
 *
 * @param commandOrder for users who may not run {@code INFO}: a server lists its commands in the
 *     order of a hash that each process seeds at random
 */
public record ServerFingerprint(String runId, String commandOrder) {
  static final ServerFingerprint UNKNOWN = new ServerFingerprint("", "");

  private static final Pattern RUN_ID = Pattern.compile("run_id:(\\w+)");

  /** These have 87 billion orders, and Redis 7.0 has just enough hash commands. */
  private static final int COMMANDS_COMPARED = 14;

  /** A way to tell, the better one first. */
  public enum Proof {
    RUN_ID("INFO"),
    COMMAND_ORDER("COMMAND");

    final String right;

    Proof(String right) {
      this.right = right;
    }

    public Batch question(ServerInfo server) {
      if (this == RUN_ID) {
        return Batch.of("INFO", "server");
      }
      return server.isKnown() && !server.version().startsWith("6.")
          ? Batch.of("COMMAND", "LIST", "FILTERBY", "ACLCAT", "hash")
          : Batch.of("COMMAND");
    }

    /** A server may allow the command, and leave the proof out of its reply. */
    boolean isOpenTo(User user) {
      return user.may(right) && user.may(name());
    }
  }

  /** In both ways, as far as the connection's user may. */
  public static CompletableFuture<ServerFingerprint> of(OwnConnection connection) {
    return UNKNOWN
        .adding(Proof.RUN_ID, connection)
        .thenCompose(known -> known.adding(Proof.COMMAND_ORDER, connection));
  }

  CompletableFuture<ServerFingerprint> adding(Proof proof, OwnConnection connection) {
    Batch question = proof.question(ServerInfo.fromHello(connection.hello()));
    return adding(proof, connection.user(), () -> connection.send(question));
  }

  CompletableFuture<ServerFingerprint> adding(
      Proof proof, User user, Supplier<CompletableFuture<List<Reply>>> ask) {
    if (!awaits(proof, user)) {
      return completedFuture(this);
    }
    return user.tryRight(proof.right, ask)
        .thenApply(
            replies -> {
              Reply reply = replies.get(0);
              ServerFingerprint found =
                  proof == Proof.RUN_ID ? withRunId(reply) : withCommandOrder(reply);
              if (!found.has(proof) && !reply.isError()) {
                user.noteUseless(proof.name());
              }
              return found;
            });
  }

  /** Whether it lacks a proof that this user could get. */
  boolean awaits(Proof proof, User user) {
    return !has(proof) && proof.isOpenTo(user);
  }

  private ServerFingerprint withRunId(Reply info) {
    Matcher id = RUN_ID.matcher(info.text());
    return new ServerFingerprint(id.find() ? id.group(1) : "", commandOrder);
  }

  private ServerFingerprint withCommandOrder(Reply commands) {
    List<String> names =
        commands.items().stream()
            .limit(COMMANDS_COMPARED)
            .map(command -> command.items().isEmpty() ? command.text() : command.item(0).text())
            .toList();
    return new ServerFingerprint(
        runId, names.size() == COMMANDS_COMPARED ? String.join(" ", names) : "");
  }

  /** For other sidecars to compare. */
  ServerId toId(String address) {
    return new ServerId(digest(runId), digest(commandOrder), digest(address));
  }

  private static long digest(String text) {
    return text.isEmpty() ? 0 : Key.utf8(text).digest(0) | 1;
  }

  public boolean has(Proof proof) {
    return !(proof == Proof.RUN_ID ? runId : commandOrder).isEmpty();
  }

  boolean isComparableWith(ServerFingerprint other) {
    return Stream.of(Proof.values()).anyMatch(proof -> has(proof) && other.has(proof));
  }

  /** False unless it is certain. */
  public boolean isSameProcessAs(ServerFingerprint other) {
    if (has(Proof.RUN_ID) && other.has(Proof.RUN_ID)) {
      return runId.equals(other.runId);
    }
    return has(Proof.COMMAND_ORDER) && commandOrder.equals(other.commandOrder);
  }
}
