package io.nilwatch.lab.race;

import io.nilwatch.kit.ProxyProcess;
import io.nilwatch.kit.RawClient;
import io.nilwatch.kit.RedisServer;
import io.nilwatch.lab.Info;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.stream.IntStream;

/**
 * A Redis of its own, so that its counters tell of one race alone, and the sidecars in front of it.
 * Several sidecars form a fleet; with none, clients connect directly.
 */
public final class Deployment implements AutoCloseable {
  private final RedisServer redis = RedisServer.start();
  private final RawClient control = redis.connect();
  private final String secret = UUID.randomUUID().toString();
  private final List<ProxyProcess> sidecars;

  public Deployment(int count, List<String> flags) {
    sidecars =
        IntStream.range(0, count)
            .parallel()
            .mapToObj(number -> count == 1 ? start(flags) : join("pod-" + number, flags))
            .toList();
  }

  private ProxyProcess start(List<String> flags) {
    return ProxyProcess.start(redis.port(), flags.toArray(String[]::new));
  }

  private ProxyProcess join(String instance, List<String> flags) {
    List<String> all = new ArrayList<>(flags);
    all.addAll(List.of("--fleet-secret", secret, "--instance", instance));
    ProxyProcess sidecar = start(all);
    sidecar.awaitOutput("Joined the fleet");
    return sidecar;
  }

  /** Throws if the counters do not add up to the commits. */
  public Outcome run(Race race, Duration length) {
    List<String> zeroes = new ArrayList<>(List.of("MSET"));
    race.keys().forEach(key -> zeroes.addAll(List.of(key, "0")));
    control.text(zeroes.toArray(String[]::new));
    control.text("CONFIG", "RESETSTAT");
    List<Operation> operations = race.run(ports(), length);
    // Less one for the reset.
    long commands = Info.commandsRun(control) - 1;
    Outcome outcome = new Outcome(operations, length, 1, commands, Info.calls(control, "exec"));
    long total = race.keys().stream().mapToLong(k -> Long.parseLong(control.text("GET", k))).sum();
    if (total != outcome.commits() * race.keysPerCommit()) {
      throw new IllegalStateException(outcome.commits() + " commits left the counters at " + total);
    }
    return outcome;
  }

  private List<Integer> ports() {
    return sidecars.isEmpty()
        ? List.of(redis.port())
        : sidecars.stream().map(ProxyProcess::port).toList();
  }

  public RedisServer redis() {
    return redis;
  }

  public List<ProxyProcess> sidecars() {
    return sidecars;
  }

  @Override
  public void close() {
    sidecars.forEach(ProxyProcess::close);
    control.close();
    redis.close();
  }
}
