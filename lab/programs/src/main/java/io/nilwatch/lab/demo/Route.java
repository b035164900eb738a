package io.nilwatch.lab.demo;

import com.google.gson.Gson;
import io.nilwatch.kit.ProxyProcess;
import io.nilwatch.kit.RawClient;
import io.nilwatch.kit.RedisServer;
import io.nilwatch.lab.Threads;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A Redis of its own, and the proxy in front of it unless the mode is direct. */
final class Route implements AutoCloseable {
  private static final Duration RELEASE_AFTER = Duration.ofSeconds(1);
  private static final Duration PATIENCE = Duration.ofSeconds(20);

  private final Mode mode;
  private final RedisServer redis;
  private final @Nullable ProxyProcess proxy;
  private final String fleetSecret = UUID.randomUUID().toString();
  private final List<ProxyProcess> otherPods = new ArrayList<>();

  Route(Mode mode, RedisServer redis) {
    this.mode = mode;
    this.redis = redis;
    this.proxy = mode == Mode.DIRECT ? null : startSidecar("shop");
  }

  private ProxyProcess startSidecar(String service) {
    List<String> flags =
        new ArrayList<>(List.of("--service", service, "--instance", service + "-1"));
    if (mode == Mode.HEAL) {
      flags.addAll(List.of("--heal", Mode.HEALED_KEYS));
    } else if (mode == Mode.TURNS) {
      flags.addAll(List.of("--take-turns", "*"));
    }
    return ProxyProcess.start(
        redis.port(), Map.of("NILWATCH_FLEET_SECRET", fleetSecret), flags.toArray(String[]::new));
  }

  /** Gives the port by which this service, in a pod of its own, reaches the same Redis. */
  int startPod(String service) {
    if (isDirect()) {
      return redis.port();
    }
    ProxyProcess sidecar = startSidecar(service);
    otherPods.add(sidecar);
    sidecar.awaitOutput("Joined the fleet");
    return sidecar.port();
  }

  Mode mode() {
    return mode;
  }

  boolean isDirect() {
    return proxy == null;
  }

  RedisServer redis() {
    return redis;
  }

  /** A service's pool. The port is all that differs between routes. */
  Service service(String name) {
    return new Service(name, port());
  }

  int port() {
    return proxy == null ? redis.port() : proxy.port();
  }

  /** Kills and restarts the proxy. Where there is none, Redis drops this client. */
  void cut(long clientId) {
    if (proxy != null) {
      proxy.restart();
      return;
    }
    try (RawClient admin = redis.connect()) {
      admin.text("CLIENT", "KILL", "ID", Long.toString(clientId));
    }
  }

  /** Newest first. */
  List<ConflictRecord> conflicts() {
    return proxy == null
        ? List.of()
        : List.of(new Gson().fromJson(proxy.get("/api/conflicts"), ConflictRecord[].class));
  }

  /** The records after the first {@code seen}. Each is written a moment after its nil reply. */
  List<ConflictRecord> conflictsSince(int seen, long nils) {
    await(() -> conflicts().size() - seen >= nils);
    List<ConflictRecord> all = conflicts();
    return all.subList(0, all.size() - seen);
  }

  /** The finding of this rule, which is written a moment after the command that shows it. */
  Optional<FindingRecord> finding(String rule) {
    await(() -> findingNow(rule).isPresent());
    return findingNow(rule);
  }

  private Optional<FindingRecord> findingNow(String rule) {
    return proxy == null
        ? Optional.empty()
        : Stream.of(new Gson().fromJson(proxy.get("/api/findings"), FindingRecord[].class))
            .filter(finding -> finding.rule().equals(rule))
            .findFirst();
  }

  /** How many watches the proxy has released. */
  long releases() {
    return proxy == null ? 0 : proxy.count("windows_released_total");
  }

  /** Pauses for as long as makes a watch linger, and until the proxy has released this many. */
  void pauseUntilReleases(long total) {
    Threads.pause(RELEASE_AFTER);
    await(() -> releases() >= total);
  }

  String addresses() {
    return proxy == null
        ? "redis-cli -p " + redis.port()
        : "redis-cli -p %d   http://127.0.0.1:%d/api/conflicts"
            .formatted(proxy.port(), proxy.adminPort());
  }

  @Override
  public void close() {
    if (proxy != null) {
      proxy.close();
    }
    otherPods.forEach(ProxyProcess::close);
    redis.close();
  }

  // Running out of patience is no error here: the scene reports what it then finds.
  private void await(BooleanSupplier proxyIsDone) {
    long start = System.nanoTime();
    while (!isDirect()
        && !proxyIsDone.getAsBoolean()
        && System.nanoTime() - start < PATIENCE.toNanos()) {
      Threads.pause(Duration.ofMillis(20));
    }
  }
}
