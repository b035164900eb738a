package io.nilwatch.upstream;

import io.nilwatch.attribution.ServerId;
import io.nilwatch.command.Key;
import io.nilwatch.resp.Batch;
import io.nilwatch.resp.Reply;
import io.nilwatch.session.ServerInfo;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Tells one server process from another at the same address. Either part is empty until it is
 * known.
 *
 * @param commandOrder for users who may not run {@code INFO}: a server lists its commands in the
 *     order of a hash that each process seeds at random
 */
record ServerFingerprint(String runId, List<String> commandOrder) {
  static final ServerFingerprint UNKNOWN = new ServerFingerprint("", List.of());

  private static final Pattern RUN_ID = Pattern.compile("run_id:(\\w+)");

  /** These have 87 billion orders, and Redis 7.0 has just enough hash commands. */
  private static final int COMMANDS_COMPARED = 14;

  static Batch askCommandOrder(ServerInfo server) {
    return server.isKnown() && !server.version().startsWith("6.")
        ? Batch.of("COMMAND", "LIST", "FILTERBY", "ACLCAT", "hash")
        : Batch.of("COMMAND");
  }

  /** Takes the reply to {@code INFO server}. */
  ServerFingerprint withRunId(Reply info) {
    Matcher id = RUN_ID.matcher(info.text());
    return new ServerFingerprint(id.find() ? id.group(1) : "", commandOrder);
  }

  /** Takes the reply to {@link #askCommandOrder}. */
  ServerFingerprint withCommandOrder(Reply commands) {
    List<String> names =
        commands.items().stream()
            .limit(COMMANDS_COMPARED)
            .map(command -> command.items().isEmpty() ? command.text() : command.item(0).text())
            .toList();
    return new ServerFingerprint(runId, names.size() == COMMANDS_COMPARED ? names : List.of());
  }

  /** For other sidecars to compare. */
  ServerId toId(String address) {
    return new ServerId(digest(runId), digest(String.join(" ", commandOrder)), digest(address));
  }

  private static long digest(String text) {
    return text.isEmpty() ? 0 : Key.utf8(text).digest(0) | 1;
  }

  boolean hasRunId() {
    return !runId.isEmpty();
  }

  boolean hasCommandOrder() {
    return !commandOrder.isEmpty();
  }

  boolean isComparableWith(ServerFingerprint other) {
    return (hasRunId() && other.hasRunId()) || (hasCommandOrder() && other.hasCommandOrder());
  }

  /** False unless it is certain. */
  boolean isSameProcessAs(ServerFingerprint other) {
    if (hasRunId() && other.hasRunId()) {
      return runId.equals(other.runId);
    }
    return hasCommandOrder() && commandOrder.equals(other.commandOrder);
  }
}
