package io.nilwatch.telemetry;

import static io.nilwatch.telemetry.Collector.attributes;
import static io.nilwatch.telemetry.Events.MILLI;
import static io.nilwatch.telemetry.Events.attempt;
import static io.nilwatch.telemetry.Events.conflict;
import static io.nilwatch.telemetry.Events.loop;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.nilwatch.event.LoopAttempt;
import io.nilwatch.event.LoopEnd;
import io.nilwatch.event.RetryLoop;
import io.nilwatch.event.Withdrawal;
import io.nilwatch.event.Writer;
import io.nilwatch.session.Client;
import io.opentelemetry.proto.trace.v1.Span;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.assertj.core.api.Assertions;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TracesTest {
  private static final Duration PATIENCE = Duration.ofMinutes(1);

  @AutoClose private final Collector collector = new Collector();
  private final Map<String, String> environment = collector.environment();
  private final List<String> log = new CopyOnWriteArrayList<>();

  TracesTest() throws IOException {}

  @Test
  void aLoopIsOneTraceWithItsAttemptsAndTheWriterOnOneTimeline() {
    RetryLoop loop = loop(null);
    LoopAttempt first = attempt(loop, 1, "cart:7");
    Client rival = new Client(2, "127.0.0.1:5002", "pricing", null);
    Writer writer = Events.writer(rival, "HSET", loop.startedAt() + MILLI);
    try (Telemetry telemetry = Events.start(environment, log::add)) {
      telemetry.emit(conflict(first, writer, null));
      telemetry.emit(Events.committed(attempt(loop, 2, "cart:7")));
      collector.awaitSpan("WATCH loop");
    }
    Span root = collector.awaitSpan("WATCH loop");
    Span nil = collector.awaitSpan("EXEC nil");
    Span write = collector.awaitSpan("HSET by pricing");
    Span commit = collector.awaitSpan("EXEC");

    assertThat(collector.spans())
        .extracting(Span::getTraceId)
        .hasSize(4)
        .containsOnly(root.getTraceId());
    assertThat(List.of(nil, commit))
        .extracting(Span::getParentSpanId)
        .containsOnly(root.getSpanId());
    assertThat(write.getParentSpanId()).isEqualTo(nil.getSpanId());
    long zero = root.getStartTimeUnixNano();
    assertThat(Instant.ofEpochSecond(0, zero))
        .isCloseTo(Instant.now(), Assertions.within(5, ChronoUnit.MINUTES));
    assertThat(List.of(root, nil, write, commit))
        .extracting(
            span ->
                (span.getStartTimeUnixNano() - zero) / MILLI
                    + "-"
                    + (span.getEndTimeUnixNano() - zero) / MILLI)
        .containsExactly("0-14", "0-4", "1-2", "10-14");
    assertThat(attributes(nil))
        .containsEntry("nilwatch.conflict.key", "cart:7")
        .containsEntry("nilwatch.conflict.cause", "local_write")
        .containsEntry("nilwatch.writer.name", "pricing")
        .containsEntry("nilwatch.watched", List.of("cart:7"))
        .containsEntry("db.system.name", "redis")
        .containsEntry("db.namespace", "3")
        .containsEntry("db.operation.name", "EXEC")
        .containsEntry("server.address", "redis")
        .containsEntry("server.port", 6379L);
    assertThat(attributes(root))
        .containsEntry("nilwatch.loop.outcome", "committed")
        .containsEntry("nilwatch.loop.attempts", 2L);
    assertThat(resource()).containsEntry("service.name", "nilwatch");
  }

  @Test
  void eachWaitForATurnIsASpanBesideItsAttempt() {
    RetryLoop loop = loop(null);
    try (Telemetry telemetry = Events.start(environment, log::add)) {
      telemetry.emit(conflict(Events.waited(loop, 1, 0, 20, 20, 24)));
      telemetry.emit(Events.committed(Events.waited(loop, 2, 31, 40, 30, 44)));
      collector.awaitSpan("WATCH loop");
    }
    Span root = collector.awaitSpan("WATCH loop");
    long zero = root.getStartTimeUnixNano();
    assertThat(collector.spans())
        .filteredOn(span -> span.getParentSpanId().equals(root.getSpanId()))
        .extracting(
            span ->
                "%s %s %s-%s"
                    .formatted(
                        span.getName(),
                        attributes(span).get("nilwatch.attempt"),
                        (span.getStartTimeUnixNano() - zero) / MILLI,
                        (span.getEndTimeUnixNano() - zero) / MILLI))
        .containsExactlyInAnyOrder(
            "wait for turn 1 0-20", "EXEC nil 1 20-24", "wait for turn 2 31-40", "EXEC 2 30-44");
  }

  @Test
  void theStandardVariablesNameTheService() {
    environment.put("OTEL_RESOURCE_ATTRIBUTES", "service.name=shop,k8s.pod.name=shop-1");
    try (Telemetry telemetry = Events.start(environment, log::add)) {
      telemetry.emit(conflict("a"));
      collector.awaitSpan("EXEC nil");
    }
    assertThat(resource())
        .containsEntry("service.name", "shop")
        .containsEntry("k8s.pod.name", "shop-1");
  }

  @Test
  void aWithdrawalIsASpanOnlyInALoopThatHasATrace() {
    RetryLoop loop = loop(null);
    Client unnamed = new Client(2, "127.0.0.1:5002", null, null);
    Writer writer = Events.writer(unnamed, "SET", loop.startedAt());
    LoopAttempt first = attempt(loop, 1, "k");
    try (Telemetry telemetry = Events.start(environment, log::add)) {
      telemetry.emit(conflict(first, writer, null));
      for (LoopAttempt last : List.of(attempt(loop(null), 1, "k"), attempt(loop, 2, "k"))) {
        telemetry.emit(new Withdrawal(last, Withdrawal.Way.UNWATCH, false));
        telemetry.emit(new LoopEnd(last, LoopEnd.Result.WITHDRAWN, last.number(), 0));
      }
    }
    assertThat(attributes(collector.awaitSpan("WATCH loop")))
        .containsEntry("nilwatch.loop.outcome", "withdrawn")
        .containsEntry("nilwatch.loop.attempts", 2L);
    assertThat(collector.spans())
        .extracting(Span::getName)
        .containsExactlyInAnyOrder("SET by shop", "EXEC nil", "UNWATCH", "WATCH loop");
  }

  @Test
  void anUnsampledParentIsRespectedAndAnAbandonedLoopEnds() {
    String unsampled = "0af7651916cd43dd8448eb211c80319c";
    LoopAttempt givenUp = attempt(loop("not a traceparent"), 1, "b");
    try (Telemetry telemetry = Events.start(environment, log::add)) {
      telemetry.emit(conflict(attempt(loop("00-" + unsampled + "-b7ad6b7169203331-00"), 1, "a")));
      telemetry.emit(conflict(givenUp));
      telemetry.emit(Events.abandoned(givenUp));
      assertThat(attributes(collector.awaitSpan("WATCH loop")))
          .containsEntry("nilwatch.loop.outcome", "abandoned");
      assertThat(telemetry.store().conflicts(2).get(1).traceId()).isEqualTo(unsampled);
      assertThat(collector.spans()).extracting(Collector::traceId).doesNotContain(unsampled);
    }
  }

  @Test
  void loopsThatNeverEndAreBounded() {
    environment.put("OTEL_BSP_MAX_QUEUE_SIZE", "20000");
    try (Telemetry telemetry = Events.start(environment, log::add)) {
      for (int i = 0; i <= LoopTraces.MAX_OPEN; i++) {
        telemetry.emit(conflict("a:" + i));
      }
      assertThat(attributes(collector.awaitSpan("WATCH loop")))
          .containsEntry("nilwatch.loop.outcome", "unknown");
    }
  }

  @Test
  void anEndlessLoopContinuesInANewTrace() {
    RetryLoop loop = loop(null);
    int attempts = LoopTraces.ATTEMPTS_PER_TRACE + 2;
    try (Telemetry telemetry = Events.start(environment, log::add)) {
      for (int number = 1; number <= attempts; number++) {
        telemetry.emit(conflict(attempt(loop, number, "a")));
      }
      Span first = collector.awaitSpan("WATCH loop");
      assertThat(attributes(first)).containsEntry("nilwatch.loop.outcome", "continued");
      await()
          .atMost(PATIENCE)
          .until(() -> telemetry.store().conflicts(1).get(0).attempt() == attempts);
      assertThat(telemetry.store().conflicts(3))
          .map(record -> record.traceId().equals(Collector.traceId(first)))
          .containsExactly(false, false, true);
    }
  }

  @Test
  void everySpanIsCountedAsExportedOrDropped() {
    environment.putAll(
        Map.of(
            "OTEL_BSP_MAX_QUEUE_SIZE", "8",
            "OTEL_BSP_MAX_EXPORT_BATCH_SIZE", "4",
            "OTEL_EXPORTER_OTLP_TIMEOUT", "100000"));
    collector.stall();
    try (Telemetry telemetry = Events.start(environment, log::add)) {
      for (int i = 0; i < 100; i++) {
        telemetry.emit(conflict("a"));
      }
      await().atMost(PATIENCE).until(() -> telemetry.store().conflicts(100).size() == 100);
      collector.resume();
      await().atMost(PATIENCE).until(() -> scrape(telemetry).sum("nilwatch_spans_") == 100);
      assertThat(scrape(telemetry).sum("nilwatch_spans_exported_total"))
          .isEqualTo(collector.spans().size())
          .isBetween(8.0, 12.0);
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "OTEL_EXPORTER_OTLP_PROTOCOL | grpc | gRPC is not supported",
        "OTEL_EXPORTER_OTLP_HEADERS | a=hunter2,broken | otel.exporter.otlp.headers",
        "OTEL_EXPORTER_OTLP_ENDPOINT | ftp://me:hunter2@127.0.0.1:1 | endpoint",
        "OTEL_TRACES_EXPORTER | zipkin | the only exporters are otlp and none",
        "OTEL_TRACES_SAMPLER | sometimes | otel.traces.sampler"
      })
  void anUnusableVariableGivesOneWarningAndNoSecret(String name, String value, String hint) {
    environment.put(name, value);
    try (Telemetry telemetry = Events.start(environment, log::add)) {
      telemetry.emit(conflict("a"));
      await().atMost(PATIENCE).until(() -> log.size() == 2);
      assertThat(telemetry.store().conflicts(1).get(0).traceId()).matches("(?!0+$)[0-9a-f]{32}");
    }
    assertThat(log)
        .filteredOn(line -> line.contains("WARN"))
        .singleElement()
        .asString()
        .contains(hint);
    assertThat(String.join("\n", log)).doesNotContain("hunter2");
  }

  private Map<String, Object> resource() {
    return attributes(
        collector.requests().get(0).getResourceSpans(0).getResource().getAttributesList());
  }

  private static Scrape scrape(Telemetry telemetry) {
    return new Scrape(telemetry.store().scrape("text/plain"));
  }
}
