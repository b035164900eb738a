package io.nilwatch.telemetry;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.HashMap;
import java.util.Map;

/**
 * The metrics whose labels come from keys or peers, and so need a bound. For the telemetry thread
 * only.
 */
final class ConflictMetrics {
  static final int MAX_PATTERNS = 100;
  static final int MAX_HOT_KEYS = 20;
  static final int MAX_SERVICE_PAIRS = 50;

  /** Stands for the names that there was no room for. */
  static final String OTHER = "(other)";

  private final MeterRegistry registry;
  private final String service;
  private final DecayingTopK<String, ByCause> patterns;
  private final DecayingTopK<String, Counter> hotKeys;
  private final DecayingTopK<String, Counter> services;
  private final ByCause other = new ByCause(OTHER);
  private final ByCause unknown = new ByCause(ConflictKind.UNKNOWN);

  ConflictMetrics(MeterRegistry registry, String service) {
    this.service = service;
    this.registry = registry;
    this.patterns = new DecayingTopK<>(MAX_PATTERNS, ByCause::new, ByCause::remove);
    this.hotKeys = new DecayingTopK<>(MAX_HOT_KEYS, this::hotKeyCounter, registry::remove);
    this.services = new DecayingTopK<>(MAX_SERVICE_PAIRS, this::serviceCounter, registry::remove);
  }

  void count(ConflictKind kind) {
    Counter ofPair = services.hit(kind.writerService());
    (ofPair == null ? serviceCounter(OTHER) : ofPair).increment();
    String key = kind.key();
    String cause = kind.culprit().cause();
    if (key == null) {
      unknown.count(cause);
      return;
    }
    ByCause ofPattern = patterns.hit(kind.pattern());
    (ofPattern == null ? other : ofPattern).count(cause);
    Counter hotKey = hotKeys.hit(key);
    if (hotKey != null) {
      hotKey.increment();
    }
  }

  void fade() {
    patterns.halve();
    hotKeys.halve();
    services.halve();
  }

  private Counter serviceCounter(String writer) {
    return Counter.builder("nilwatch.service.conflicts")
        .description("Nil EXECs, by the service that got them and the service that wrote")
        .tags("loser_service", service, "writer_service", writer)
        .register(registry);
  }

  private Counter hotKeyCounter(String key) {
    return Counter.builder("nilwatch.hot.key.conflicts")
        .description("Nil EXECs caused by one of the hottest keys, since it became one")
        .tag("key", key)
        .register(registry);
  }

  private final class ByCause {
    private final Map<String, Counter> counters = new HashMap<>();
    private final String pattern;

    ByCause(String pattern) {
      this.pattern = pattern;
    }

    void count(String cause) {
      counters.computeIfAbsent(cause, this::register).increment();
    }

    void remove() {
      counters.values().forEach(registry::remove);
    }

    private Counter register(String cause) {
      return Counter.builder("nilwatch.conflicts")
          .description("Nil EXECs, by the pattern of the key behind them and what happened to it")
          .tags("key_pattern", pattern, "cause", cause)
          .register(registry);
    }
  }
}
