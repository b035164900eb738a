package io.nilwatch.upstream;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.nilwatch.command.Key;
import io.nilwatch.resp.Batch;
import io.nilwatch.resp.Reply;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Finds out whether a probe gets to the process that has the watch. A probe names no key, so a
 * sharding proxy may answer it itself or send it to another shard, and it would then always say
 * that nothing has changed. Only the server can show otherwise, in one of two ways.
 */
public final class ProbeProof {
  /**
   * Before 7.4 watches show only in the memory that a connection takes, and before 7.0 not at all.
   */
  private static final Pattern WATCHES = Pattern.compile(" (?:watch|tot-mem)=(\\d+)");

  private static final Pattern CALLS = Pattern.compile("cmdstat_([^:]+):calls=(\\d+)");
  private static final Map<String, Long> ONLY_OURS =
      Map.of("info", 1L, "watch", 1L, "multi", 1L, "exec", 1L);

  private ProbeProof() {}

  /**
   * Leaves the connection with no watch. Fails with an {@link ErrorReply} if the server could not
   * answer, as when it is busy.
   */
  public static CompletableFuture<Boolean> holds(OwnConnection connection, Key key) {
    return shows(connection, "CLIENT INFO", watchIsCleared(key), ProbeProof::showsWatchCleared)
        .thenCompose(
            shown ->
                shown
                    ? completedFuture(true)
                    : shows(
                        connection, "INFO", callsAreCounted(key), ProbeProof::showsOnlyOurCalls));
  }

  private static CompletableFuture<Boolean> shows(
      OwnConnection connection, String right, Batch batch, Predicate<List<Reply>> proves) {
    User user = connection.user();
    return user.tryRight(right, () -> connection.send(batch))
        .thenApply(replies -> user.may(right) && proves.test(ErrorReply.throwIfAny(replies)));
  }

  private static Batch watchIsCleared(Key key) {
    return Batch.of("UNWATCH")
        .add("CLIENT", "INFO")
        .add("WATCH", key.latin1())
        .add("CLIENT", "INFO")
        .add("MULTI")
        .add("EXEC")
        .add("CLIENT", "INFO");
  }

  private static boolean showsWatchCleared(List<Reply> replies) {
    long without = watchesIn(replies.get(1));
    return watchesIn(replies.get(3)) > without && watchesIn(replies.get(6)) == without;
  }

  private static long watchesIn(Reply clientInfo) {
    Matcher field = WATCHES.matcher(clientInfo.text());
    return field.find() ? Long.parseLong(field.group(1)) : -1;
  }

  /** One process runs what came in one packet with nothing in between. */
  private static Batch callsAreCounted(Key key) {
    return Batch.of("INFO", "commandstats")
        .add("WATCH", key.latin1())
        .add("MULTI")
        .add("EXEC")
        .add("INFO", "commandstats");
  }

  private static boolean showsOnlyOurCalls(List<Reply> replies) {
    Map<String, Long> calls = callsIn(replies.get(4));
    callsIn(replies.get(0)).forEach((name, earlier) -> calls.merge(name, -earlier, Long::sum));
    calls.values().removeIf(count -> count == 0);
    return calls.equals(ONLY_OURS);
  }

  private static Map<String, Long> callsIn(Reply statistics) {
    Map<String, Long> calls = new HashMap<>();
    CALLS
        .matcher(statistics.text())
        .results()
        .forEach(line -> calls.put(line.group(1), Long.parseLong(line.group(2))));
    return calls;
  }
}
