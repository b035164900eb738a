package io.nilwatch.lab.race;

import io.nilwatch.kit.RawClient;
import io.nilwatch.lab.Threads;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;

/** Three round trips a try: WATCH, a GET of each key, and after the work MULTI to EXEC. */
public final class CounterRace implements Race {
  /** Those of the usual speed, numbered from 0. */
  public static final int CLIENTS = 32;

  public static final int SLOW_CLIENT = CLIENTS;
  private static final int SLOWER = 10;
  private static final int MANY_KEYS = 1000;

  private final int clients;
  private final ZipfKeys keys;
  private final int keysPerCommit;
  private final Duration work;
  private final Retry retry;

  private CounterRace(int clients, int keys, int keysPerCommit, Duration work, Retry retry) {
    this.clients = clients;
    this.keys = new ZipfKeys(keys);
    this.keysPerCommit = keysPerCommit;
    this.work = work;
    this.retry = retry;
  }

  /** With one more client, whose work takes ten times as long. */
  public static Race oneKey(Retry retry) {
    return new CounterRace(CLIENTS + 1, 1, 1, WORK, retry);
  }

  /** An operation draws its keys from a thousand, and keeps them for all its tries. */
  public static Race zipf(int keysPerCommit, Retry retry) {
    return new CounterRace(CLIENTS, MANY_KEYS, keysPerCommit, WORK, retry);
  }

  /** No work, so that a sidecar's code is run often enough to be compiled. */
  public static Race warmUp(int keysPerCommit) {
    return new CounterRace(CLIENTS, MANY_KEYS, keysPerCommit, Duration.ZERO, Retry.AT_ONCE);
  }

  /** The same for a long queue on one key. */
  public static Race warmUpOneKey() {
    return new CounterRace(CLIENTS, 1, 1, Duration.ZERO, Retry.AT_ONCE);
  }

  @Override
  public List<String> keys() {
    return keys.all();
  }

  @Override
  public int keysPerCommit() {
    return keysPerCommit;
  }

  @Override
  public List<Operation> run(List<Integer> ports, Duration length) {
    List<RawClient> connections = new ArrayList<>();
    try {
      for (int client = 0; client < clients; client++) {
        connections.add(RawClient.connect(ports.get(client % ports.size())));
      }
      return Operation.repeat(
          clients,
          length,
          client -> {
            List<String> drawn = keys.draw(keysPerCommit, ThreadLocalRandom.current());
            Duration pause = client == SLOW_CLIENT ? work.multipliedBy(SLOWER) : work;
            return retry.loop(() -> raise(connections.get(client), drawn, pause));
          });
    } finally {
      connections.forEach(RawClient::close);
    }
  }

  private static boolean raise(RawClient redis, List<String> keys, Duration work) {
    redis.text(Stream.concat(Stream.of("WATCH"), keys.stream()).toArray(String[]::new));
    redis.sendRaw(String.join("", keys.stream().map(key -> RawClient.encode("GET", key)).toList()));
    StringBuilder transaction = new StringBuilder(RawClient.encode("MULTI"));
    for (String key : keys) {
      String reply = redis.read();
      long value = Long.parseLong(reply.substring(reply.indexOf('\n')).strip());
      transaction.append(RawClient.encode("SET", key, Long.toString(value + 1)));
    }
    Threads.pause(work);
    redis.sendRaw(transaction + RawClient.encode("EXEC"));
    redis.read(1 + keys.size());
    String outcome = redis.read();
    if (!outcome.startsWith("*")) {
      throw new IllegalStateException("EXEC answered " + outcome);
    }
    return !outcome.startsWith("*-1");
  }
}
