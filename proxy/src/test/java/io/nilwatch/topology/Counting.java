package io.nilwatch.topology;

import static io.nilwatch.Rig.patiently;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;
import java.util.stream.Stream;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.Transaction;
import redis.clients.jedis.exceptions.JedisException;

/**
 * Workers that add one to a counter and file a receipt in the same transaction, often pausing until
 * their watch is released. A lost update leaves the counter behind the receipts.
 */
final class Counting implements AutoCloseable {
  static final String COUNTER = "{n}count";
  static final String RECEIPTS = "{n}receipts";
  private static final int WORKERS = 3;

  private final Set<String> acknowledged = ConcurrentHashMap.newKeySet();
  private final ExecutorService threads = Executors.newFixedThreadPool(WORKERS);
  private final Supplier<Jedis> borrow;
  private final Runnable onError;
  private final List<Future<Object>> workers;
  private volatile boolean stopping;

  Counting(Supplier<Jedis> borrow, Runnable onError) {
    this.borrow = borrow;
    this.onError = onError;
    try (Jedis jedis = borrow.get()) {
      jedis.set(COUNTER, "1");
      jedis.sadd(RECEIPTS, "first");
    }
    workers = Stream.generate(() -> threads.submit(this::work)).limit(WORKERS).toList();
  }

  private Object work() throws InterruptedException {
    while (!stopping) {
      try (Jedis jedis = borrow.get()) {
        attempt(jedis);
      } catch (JedisException movedOrLost) {
        Thread.sleep(20);
        onError.run();
      }
    }
    return null;
  }

  private void attempt(Jedis jedis) throws InterruptedException {
    jedis.watch(COUNTER);
    long read = Long.parseLong(jedis.get(COUNTER));
    Thread.sleep(ThreadLocalRandom.current().nextInt(25));
    String receipt = UUID.randomUUID().toString();
    try (Transaction transaction = jedis.multi()) {
      transaction.set(COUNTER, Long.toString(read + 1));
      transaction.sadd(RECEIPTS, receipt);
      List<Object> replies = transaction.exec();
      if (replies != null && replies.equals(List.of("OK", 1L))) {
        acknowledged.add(receipt);
      }
    }
  }

  void awaitProgress() {
    int target = acknowledged.size() + 15;
    patiently().until(() -> acknowledged.size() >= target);
  }

  void stopAndVerify() throws Exception {
    stopAndVerify(borrow);
  }

  void stopAndVerify(Supplier<Jedis> owner) throws Exception {
    stopping = true;
    for (Future<Object> worker : workers) {
      worker.get();
    }
    try (Jedis jedis = owner.get()) {
      Set<String> receipts = jedis.smembers(RECEIPTS);
      assertThat(receipts).containsAll(acknowledged).hasSize(Integer.parseInt(jedis.get(COUNTER)));
    }
  }

  @Override
  public void close() {
    threads.shutdownNow();
  }
}
