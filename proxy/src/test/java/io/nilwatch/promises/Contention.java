package io.nilwatch.promises;

import io.nilwatch.Forwarder;
import io.nilwatch.Rig;
import io.nilwatch.kit.RawClient;
import io.nilwatch.kit.RedisServer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Workers that contend through the proxy while faults strike, and the audit of what they left. */
final class Contention implements AutoCloseable {
  private static final int WORKERS = 10;
  private static final int LAG_MICROS = 2_000;
  private static final long ROUND_NANOS = 1_000_000_000;

  final RedisServer server = RedisServer.start();
  final Faults faults = new Faults(server);
  final Rig proxy;
  private final Forwarder network;
  private final List<Worker> workers = new ArrayList<>();
  private int rounds;

  Contention(Build build, Mode mode) throws Exception {
    network = new Forwarder(server.port());
    proxy = build.start(mode, network);
    for (int i = 0; i < WORKERS; i++) {
      workers.add(new Worker(proxy.port(), i * 7919L, mode == Mode.AGENT));
    }
  }

  /** Runs for a second, and then gives every update that has been lost so far. */
  List<String> round() throws InterruptedException {
    // Lag widens the moments when a guard is on the move. Without it, more guards move.
    network.lagMicros = rounds++ % 2 == 0 ? LAG_MICROS : 0;
    long end = System.nanoTime() + ROUND_NANOS;
    List<Runnable> parties = new ArrayList<>(List.of(faults::strike));
    workers.forEach(worker -> parties.add(worker::transact));
    Lanes.run(
        parties,
        party -> {
          do {
            party.run();
          } while (System.nanoTime() - end < 0);
        });
    try (RawClient client = server.connect()) {
      return audit(client);
    }
  }

  long total(ToLongFunction<Worker> count) {
    return workers.stream().mapToLong(count).sum();
  }

  private List<String> audit(RawClient client) {
    List<String> losses = new ArrayList<>();
    Stream.concat(
            IntStream.range(0, Worker.COUNTERS).mapToObj(Worker::counter),
            IntStream.range(0, Worker.ACCOUNTS).mapToObj(Worker::account))
        .forEach(
            key -> {
              long value = Worker.number(client.call("GET", key));
              long twin = Worker.number(client.call("GET", "twin:" + key));
              if (value != twin) {
                losses.add("%s is %d, but its commits add up to %d".formatted(key, value, twin));
              }
            });
    for (int lock = 0; lock < Worker.LOCKS; lock++) {
      auditJournal(lock, client.call("LRANGE", "journal:" + lock, "0", "-1"), losses);
    }
    long applied = Worker.number(client.call("GET", "commits"));
    long told = total(worker -> worker.commits);
    if (applied != told) {
      throw new AssertionError(applied + " transactions ran, and clients were told of " + told);
    }
    return losses;
  }

  private static void auditJournal(int lock, String journal, List<String> losses) {
    long owner = 0;
    for (String entry : journal.lines().filter(line -> line.matches("\\w+")).toList()) {
      if (entry.equals("taken")) {
        owner++;
      } else if (Long.parseLong(entry) != owner) {
        losses.add(
            "owner %s of lock:%d wrote after owner %d took it".formatted(entry, lock, owner));
      }
    }
  }

  @Override
  public void close() throws Exception {
    try (server;
        faults;
        proxy) {
      workers.forEach(Worker::close);
    }
  }
}
