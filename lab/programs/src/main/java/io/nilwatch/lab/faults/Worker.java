package io.nilwatch.lab.faults;

import io.nilwatch.lab.Threads;
import io.nilwatch.lab.faults.Failure.Work;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.function.Consumer;

/** One client's paced work, on keys of its own, and the record of how it went. */
final class Worker implements AutoCloseable {
  private static final List<String> SHARDS = List.of(Servers.FAILING_SHARD, Servers.HEALTHY_SHARD);
  private static final Duration PAUSE = Duration.ofMillis(10);
  private static final Duration RECOVERY_LIMIT = Duration.ofMinutes(1);

  /** More than all the work adds, so that no retry can make up for its loss. */
  private static final long RIVALS_AMOUNT = 1_000_000;

  final Library library;
  private final Client client;
  private final List<Failure> failures = new ArrayList<>();
  private final Map<String, Long> acknowledged = new HashMap<>();
  private final Map<String, Long> stalledSince = new HashMap<>();
  private long longestStall;
  private int windows;
  private long readInWindow;

  Worker(Library library, Client client) {
    this.library = library;
    this.client = client;
  }

  /** Each round has a plain command and both kinds of transaction, on each shard. */
  void work(int rounds) {
    for (int round = 0; round < rounds; round++) {
      for (String shard : SHARDS) {
        attempt(Work.PLAIN, key(shard, "plain"), client::increment);
        transactUnwatched(shard);
        attempt(Work.WATCHED_TRANSACTION, key(shard, "watched"), this::incrementUnderWatch);
      }
    }
  }

  /** Leaves out the first connections, which are slow while the programs start. */
  void forgetStalls() {
    longestStall = 0;
  }

  void openWindow() {
    windows++;
    readInWindow = client.watch(windowKey());
  }

  void leak() {
    client.leak(key(Servers.FAILING_SHARD, "leaked"));
  }

  /**
   * Sends plain commands until the fault is over and a round of them has then succeeded. A
   * transaction would end the open window of a client that shares its connection.
   */
  void workThrough(Future<?> fault, Work work) {
    while (!fault.isDone()) {
      plainRound(work);
    }
    long start = System.nanoTime();
    boolean recovered = false;
    while (!recovered && System.nanoTime() - start < RECOVERY_LIMIT.toNanos()) {
      recovered = plainRound(work);
    }
  }

  /**
   * These reach the proxy before the cut window's own transaction, and must not stand in for it.
   */
  void transactBesideWindow() {
    if (!library.sharesOneConnection()) {
      SHARDS.forEach(this::transactUnwatched);
    }
  }

  /** A rival changes the window's key. The client commits, and if that fails it starts again. */
  void finishWindow(Servers servers) {
    String key = windowKey();
    servers.add(key, RIVALS_AMOUNT);
    acknowledged.put(key, RIVALS_AMOUNT);
    if (!succeeds(Work.ON_CUT_KEY, key, same -> client.commit(key, readInWindow + 1))) {
      succeeds(Work.ON_CUT_KEY, key, this::incrementUnderWatch);
    }
  }

  /** A counter may be ahead, since an operation that failed may still have run. */
  Outcome outcome(Servers servers) {
    long lost =
        acknowledged.entrySet().stream()
            .filter(counter -> servers.add(counter.getKey(), 0) < counter.getValue())
            .count();
    return new Outcome(List.copyOf(failures), Duration.ofNanos(longestStall), lost);
  }

  private boolean plainRound(Work work) {
    boolean succeeded = true;
    for (String shard : SHARDS) {
      succeeded &= attempt(work, key(shard, "plain"), client::increment);
    }
    return succeeded;
  }

  private void transactUnwatched(String shard) {
    attempt(Work.UNWATCHED_TRANSACTION, key(shard, "unwatched"), client::incrementInTransaction);
  }

  private void incrementUnderWatch(String key) {
    client.commit(key, client.watch(key) + 1);
  }

  /** A key's work is stalled from the start of an operation until one on that key succeeds. */
  private boolean attempt(Work work, String key, Consumer<String> increment) {
    Threads.pause(PAUSE);
    long since = stalledSince.computeIfAbsent(key, same -> System.nanoTime());
    boolean succeeded = succeeds(work, key, increment);
    longestStall = Math.max(longestStall, System.nanoTime() - since);
    if (succeeded) {
      stalledSince.remove(key);
    }
    return succeeded;
  }

  private boolean succeeds(Work work, String key, Consumer<String> increment) {
    try {
      increment.accept(key);
      acknowledged.merge(key, 1L, Long::sum);
      return true;
    } catch (RuntimeException e) {
      failures.add(Failure.of(work, e));
      return false;
    }
  }

  private String windowKey() {
    return key(Servers.FAILING_SHARD, "window-" + windows);
  }

  private String key(String shard, String name) {
    return shard + library + ":" + name;
  }

  @Override
  public void close() {
    client.close();
  }
}
