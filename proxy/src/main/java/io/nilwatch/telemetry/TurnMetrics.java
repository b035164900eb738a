package io.nilwatch.telemetry;

import io.micrometer.core.instrument.Timer;
import io.nilwatch.turn.TurnEvents.WaitEnd;
import java.time.Duration;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.LongStream;

/** The metrics about turns. Any thread may count. */
final class TurnMetrics {
  private final Map<WaitEnd, Timer> waits = new EnumMap<>(WaitEnd.class);
  final AtomicLong skipped;
  final AtomicLong lost;
  final AtomicLong pauses;
  final AtomicLong cutOff;

  TurnMetrics(Metrics metrics) {
    for (WaitEnd end : WaitEnd.values()) {
      waits.put(
          end,
          Timer.builder("nilwatch.turn.wait")
              .description("Time for which a WATCH was held, by why it went ahead")
              .tag("end", Text.of(end))
              .serviceLevelObjectives(
                  LongStream.of(1, 5, 10, 25, 50, 100, 250, 500, 1_000)
                      .mapToObj(Duration::ofMillis)
                      .toArray(Duration[]::new))
              .register(metrics.registry));
    }
    skipped = metrics.counter("turns.skipped", "WATCHes not held because the queues were full");
    lost = metrics.counter("turns.lost", "Turns kept past their limit while others waited");
    pauses = metrics.counter("turns.paused", "Times that turns stopped on a key for not helping");
    cutOff = metrics.gauge("turns.cut.off", "1 while turns do not pass to and from the fleet");
  }

  TurnSummary.Counts totals() {
    List<Timer> queued =
        waits.entrySet().stream()
            .filter(one -> one.getKey() != WaitEnd.FREE)
            .map(Map.Entry::getValue)
            .toList();
    return new TurnSummary.Counts(
        queued.stream().mapToLong(Timer::count).sum(),
        Math.round(queued.stream().mapToDouble(one -> one.totalTime(TimeUnit.MILLISECONDS)).sum()),
        Objects.requireNonNull(waits.get(WaitEnd.TIMEOUT)).count(),
        lost.get(),
        pauses.get(),
        cutOff.get());
  }

  void onWait(long nanos, WaitEnd end) {
    Objects.requireNonNull(waits.get(end)).record(nanos, TimeUnit.NANOSECONDS);
  }
}
