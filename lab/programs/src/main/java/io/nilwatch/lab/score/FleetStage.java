package io.nilwatch.lab.score;

import com.google.gson.Gson;
import io.nilwatch.kit.ProxyProcess;
import io.nilwatch.kit.RawClient;
import io.nilwatch.kit.RedisServer;
import io.nilwatch.lab.ConflictFeed;
import io.nilwatch.lab.Monitor;
import io.nilwatch.lab.Threads;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A server, and five sidecars that share a secret, each a process of its own. */
final class FleetStage implements AutoCloseable {
  static final int SIDECARS = 5;

  /** A member confirms nothing in its first second. */
  private static final Duration SETTLING = Duration.ofMillis(1200);

  private static final Duration POLL = Duration.ofMillis(250);
  private static final Pattern LOG_TIME = Pattern.compile("[\\d-]{10}T[\\d:.]+Z");

  /** A record, and what really changed in its window. */
  record Outcome(ConflictRecord record, Set<Change> truth) {}

  record Sidecar(
      String instance, ProxyProcess proxy, ConflictFeed feed, @Nullable DelayedLink link) {
    RawClient connect(String name) {
      RawClient client = proxy.connect();
      client.text("CLIENT", "SETNAME", name);
      return client;
    }

    /** What a client writes, so that {@code MONITOR} shows who it was. */
    String signature(String name) {
      return name + RunOrder.AT + instance;
    }
  }

  final RedisServer redis = RedisServer.start();
  final List<Sidecar> sidecars;
  private final AtomicLong serial = new AtomicLong();

  FleetStage(Conditions conditions, List<String> proxyFlags) {
    String secret = UUID.randomUUID().toString();
    sidecars =
        IntStream.range(0, SIDECARS)
            .parallel()
            .mapToObj(number -> start(number, conditions, secret, proxyFlags))
            .toList();
    if (conditions != Conditions.LOOPBACK) {
      requireClocksApart();
    }
    Threads.pause(SETTLING);
  }

  /** A library that fails to load is ignored, and the run would prove nothing. */
  private void requireClocksApart() {
    List<Instant> starts =
        sidecars.stream()
            .flatMap(sidecar -> LOG_TIME.matcher(sidecar.proxy.output()).results().limit(1))
            .map(found -> Instant.parse(found.group()))
            .toList();
    if (Duration.between(Collections.min(starts), Collections.max(starts)).toMinutes() < 10) {
      throw new IllegalStateException("libfaketime did not set the sidecars' clocks apart");
    }
  }

  private Sidecar start(int number, Conditions conditions, String secret, List<String> more) {
    String instance = "pod-" + number;
    List<String> flags = new ArrayList<>(List.of("--release-after", "1h", "--instance", instance));
    flags.addAll(more);
    Map<String, String> environment = new HashMap<>(conditions.environment(number));
    environment.put("NILWATCH_FLEET_SECRET", secret);
    DelayedLink link = conditions.link(number, redis.port());
    ProxyProcess proxy =
        ProxyProcess.start(
            link == null ? redis.port() : link.port(), environment, flags.toArray(String[]::new));
    proxy.awaitOutput("Joined the fleet");
    return new Sidecar(instance, proxy, new ConflictFeed(proxy.adminPort()), link);
  }

  long nextSerial() {
    return serial.incrementAndGet();
  }

  /** Starts a load under {@code MONITOR}, and gives the outcome of each of its nils by trace id. */
  Map<String, Outcome> observe(Supplier<CompletableFuture<?>> load) {
    RunOrder order = new RunOrder();
    Monitor monitor = new Monitor(redis, order::onCommand);
    List<ConflictFeed.Entry> entries =
        ConflictFeed.follow(sidecars.stream().map(Sidecar::feed).toList(), load.get(), POLL);
    monitor.finish();
    Gson gson = new Gson();
    Map<String, Outcome> outcomes = new HashMap<>();
    for (ConflictFeed.Entry entry : entries) {
      ConflictRecord record = gson.fromJson(entry.json(), ConflictRecord.class);
      outcomes.put(record.traceId(), new Outcome(record, order.changesIn(record.traceId())));
    }
    return outcomes;
  }

  @Override
  public void close() {
    for (Sidecar sidecar : sidecars) {
      sidecar.proxy.close();
      if (sidecar.link != null) {
        sidecar.link.close();
      }
    }
    redis.close();
  }
}
