package io.nilwatch.history;

import io.nilwatch.command.Request;
import io.nilwatch.time.Scheduler;
import io.nilwatch.time.TaskTimer;
import io.nilwatch.time.TokenBucket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/**
 * Decides what is recorded for the rules, and passes it on in batches.
 *
 * <p>A proof needs every command on its key, so in production the allowance is spent in stretches:
 * every command on a followed key is recorded until it runs out, and then none until it is full
 * again. Attempts are recorded during that pause too, up to a rate for each kind of ending.
 */
@SuppressWarnings("FutureReturnValueIgnored")
public final class Recording {
  private static final int COMMANDS_PER_SECOND = 500;
  private static final int COMMANDS_AT_ONCE = 4000;
  private static final long PAUSE =
      TimeUnit.SECONDS.toNanos(COMMANDS_AT_ONCE / COMMANDS_PER_SECOND);
  private static final int BYTES_PER_COMMAND = 4096;
  private static final int ATTEMPTS_PER_SECOND = 50;
  private static final int PREFIXES = 4096;
  private static final long BETWEEN_BATCHES = TimeUnit.MILLISECONDS.toNanos(50);
  private static final int MAX_BATCH_BYTES = 256 * 1024;

  /** Takes the batches. */
  public interface Sink {
    /** False if it had no room. A batch is empty where only time has passed. */
    boolean offer(List<Recorded> batch, int bytes, long now);

    /** Whether it still needs to hear of time passing. */
    boolean isWaiting();
  }

  /**
   * What the operator has set.
   *
   * @param everything for a check, which records every command however many there are
   */
  public record Policy(boolean everything, Duration releaseAfter, int stormAfter) {}

  private record Sort(Attempt.Ending ending, boolean odd) {}

  final Policy policy;
  private final Scheduler scheduler;
  private final Sink sink;
  private final TaskTimer timer;
  private final TokenBucket commands = new TokenBucket(COMMANDS_PER_SECOND, COMMANDS_AT_ONCE);
  private final Map<Sort, TokenBucket> attempts = new HashMap<>();

  /** By hash, the prefixes of keys that have been watched, or written in a transaction. */
  private final BitSet followed = new BitSet(PREFIXES);

  private List<Recorded> batch = new ArrayList<>();
  private int batchBytes;

  private long pausedUntil;
  private long gapUntil;

  public Recording(Policy policy, Scheduler scheduler, Sink sink) {
    this.policy = policy;
    this.scheduler = scheduler;
    this.sink = sink;
    timer = new TaskTimer(scheduler::schedule, this::onTimer);
    pausedUntil = scheduler.now();
    gapUntil = pausedUntil;
  }

  boolean isPaused(long now) {
    return now - pausedUntil < 0;
  }

  void follow(Request request) {
    for (int i = 0; i < request.keyCount(); i++) {
      followed.set(request.keyPrefixHash(i) & (PREFIXES - 1));
    }
  }

  boolean follows(Request request) {
    int keys = Operation.keyCountOf(request);
    for (int i = 0; i < keys && (policy.everything() || !followed.isEmpty()); i++) {
      if (policy.everything() || followed.get(request.keyPrefixHash(i) & (PREFIXES - 1))) {
        return true;
      }
    }
    return false;
  }

  /** Spends on reading so many bytes, or starts the pause. */
  boolean spend(int bytes, long now) {
    if (policy.everything() || commands.take(1 + bytes / BYTES_PER_COMMAND, now)) {
      return true;
    }
    pausedUntil = now + PAUSE;
    addGap(pausedUntil);
    return false;
  }

  /**
   * Whether to record an attempt that has just ended.
   *
   * @param odd whether it shows a sign of a mistake, which common attempts must not crowd out
   */
  boolean wants(Attempt.Ending ending, boolean odd, long now) {
    return policy.everything()
        || (!isPaused(now) && spend(0, now))
        || attempts
            .computeIfAbsent(
                new Sort(ending, odd),
                sort -> new TokenBucket(ATTEMPTS_PER_SECOND, ATTEMPTS_PER_SECOND))
            .take(now);
  }

  void addGap(long until) {
    if (until - gapUntil > 0) {
      gapUntil = until;
      add(new Recorded.Gap(until));
    }
  }

  void add(Recorded recorded) {
    batch.add(recorded);
    batchBytes += recorded.bytes();
    if (batchBytes > MAX_BATCH_BYTES || batch.size() > COMMANDS_AT_ONCE) {
      flush();
    }
    timer.start(BETWEEN_BATCHES);
  }

  private void onTimer() {
    flush();
    if (sink.isWaiting() || !batch.isEmpty()) {
      timer.start(BETWEEN_BATCHES);
    }
  }

  public void flush() {
    List<Recorded> full = batch;
    int bytes = batchBytes;
    batch = new ArrayList<>();
    batchBytes = 0;
    long now = scheduler.now();
    if (!sink.offer(full, bytes, now)) {
      batch.add(new Recorded.Gap(now - gapUntil < 0 ? gapUntil : now));
    }
  }
}
