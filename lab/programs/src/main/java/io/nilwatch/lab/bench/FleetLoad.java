package io.nilwatch.lab.bench;

import io.nilwatch.kit.RawClient;
import io.nilwatch.kit.RedisServer;
import io.nilwatch.lab.ConflictFeed;
import io.nilwatch.lab.Info;
import io.nilwatch.lab.Threads;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Two sets of sidecars, with a secret and without, each on a Redis of its own. Every conflict is
 * played on both, so their traffic is the same however busy the machine is.
 */
final class FleetLoad implements AutoCloseable {
  private static final int HOT_KEYS = 4;

  /** One conflict in so many is on a key that has had none. */
  static final int NEW_KEY_EVERY = 100;

  static final String NEW_KEY = "new:";
  static final Duration POLL = Duration.ofMillis(200);

  /**
   * What one stretch of load did. Redis's CPU is in percent of a core.
   *
   * @param records those of the fleet
   */
  record Run(
      double conflictsPerSecond,
      double cpuWith,
      double cpuWithout,
      List<ConflictFeed.Entry> records) {}

  private static final class Side implements AutoCloseable {
    final RedisServer redis = RedisServer.start();
    final ManySidecars all;
    final Proc server;
    final List<RawClient> clients;

    Side(int count, @Nullable String secret) {
      all = new ManySidecars(count, redis, secret);
      try (RawClient control = redis.connect()) {
        server = new Proc(Info.processId(control));
      }
      clients = all.sidecars.stream().map(sidecar -> RawClient.connect(sidecar.port())).toList();
    }

    void conflict(int losing, int writing, String key, String trace) {
      RawClient loser = clients.get(losing);
      loser.sendRaw(
          RawClient.encode("ECHO", "00-" + trace + "-0000000000000001-01")
              + RawClient.encode("WATCH", key)
              + RawClient.encode("GET", key));
      loser.read(3);
      clients.get(writing).text("INCR", key);
      loser.sendRaw(
          RawClient.encode("MULTI") + RawClient.encode("SET", key, "0") + RawClient.encode("EXEC"));
      if (!loser.read(3).get(2).equals("*-1\r\n")) {
        throw new IllegalStateException("a write inside a window did not abort it");
      }
    }

    @Override
    public void close() {
      clients.forEach(RawClient::close);
      all.close();
      redis.close();
    }
  }

  private final Side with;
  private final Side without;
  private final List<ConflictFeed> feeds;
  private final int threads;
  private final AtomicLong serial = new AtomicLong();

  FleetLoad(int sidecars, String secret) {
    threads = sidecars / 2;
    with = new Side(sidecars, secret);
    without = new Side(sidecars, null);
    feeds = with.all.sidecars.stream().map(ManySidecars.Sidecar::feed).toList();
  }

  /** The lead-in spends the credit that an idle fleet has saved, and is not timed. */
  Run run(int rate, Duration leadIn, Duration length) throws IOException {
    long start = System.nanoTime();
    long end = start + leadIn.plus(length).toNanos();
    CompletableFuture<Void> load =
        Threads.start(rate == 0 ? 0 : threads, thread -> conflicts(thread, rate, start, end));
    CompletableFuture<List<ConflictFeed.Entry>> records =
        CompletableFuture.supplyAsync(
            () -> ConflictFeed.follow(feeds, load, POLL), Threads.EACH_ITS_OWN);
    Threads.pause(leadIn);
    Proc.Cpu withBefore = with.server.cpu();
    Proc.Cpu withoutBefore = without.server.cpu();
    long conflictsBefore = serial.get();
    long from = System.nanoTime();
    Threads.pause(Duration.ofNanos(end - from));
    double busyWith = (double) with.server.cpu().since(withBefore);
    double busyWithout = (double) without.server.cpu().since(withoutBefore);
    double nanos = (double) (System.nanoTime() - from);
    double conflicts = (double) (serial.get() - conflictsBefore);
    return new Run(
        conflicts * 1e9 / nanos, 100 * busyWith / nanos, 100 * busyWithout / nanos, records.join());
  }

  /** A thread has the clients of two or three sidecars to itself. */
  private void conflicts(int thread, int rate, long start, long end) {
    int own = (feeds.size() - thread + threads - 1) / threads;
    long pause = Duration.ofSeconds(threads).toNanos() / rate;
    long due = start + pause * thread / threads;
    for (int turn = 0; due - end < 0 && System.nanoTime() - end < 0; turn++, due += pause) {
      Threads.pause(Duration.ofNanos(due - System.nanoTime()));
      int losing = thread + threads * (turn % own);
      int writing = thread + threads * ((turn + 1) % own);
      long number = serial.incrementAndGet();
      ThreadLocalRandom random = ThreadLocalRandom.current();
      String key =
          random.nextInt(NEW_KEY_EVERY) == 0 ? NEW_KEY + number : "hot:" + random.nextInt(HOT_KEYS);
      String trace = "%032x".formatted(number);
      without.conflict(losing, writing, key, trace);
      with.conflict(losing, writing, key, trace);
      feeds.get(losing).expect(trace);
      feeds.get(losing).awaitRoom();
    }
  }

  @Override
  public void close() {
    with.close();
    without.close();
  }
}
