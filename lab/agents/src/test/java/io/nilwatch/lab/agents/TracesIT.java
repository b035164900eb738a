package io.nilwatch.lab.agents;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A note has the request's span, and outside a request no trace at all. */
class TracesIT extends AgentTest {
  static Stream<Boolean> orders() {
    return Client.LONG ? Stream.of(false, true) : Stream.of(false);
  }

  @ParameterizedTest
  @ValueSource(strings = {"opentelemetry", "micrometer-opentelemetry", "micrometer-brave"})
  void fromALibrary(String tracer) {
    connect(Client.JEDIS);
    connect("d", Client.LETTUCE, "none", standIn.url());
    assertOneRequest(tracer, "c");
    assertOneRequest(tracer, "d");
  }

  /** That agent gives each command a span, which outside a request begins a trace of its own. */
  @ParameterizedTest(name = "nilwatch first: {0}")
  @MethodSource("orders")
  void fromOpenTelemetrysAgent(boolean oursFirst) {
    String theirs = JavaProgram.fetch("io.opentelemetry.javaagent:opentelemetry-javaagent:2.34.0");
    JavaProgram java = new JavaProgram();
    java.agents =
        oursFirst ? List.of(JavaProgram.AGENT, theirs) : List.of(theirs, JavaProgram.AGENT);
    java.environment.putAll(
        Map.of(
            "OTEL_TRACES_SAMPLER", "parentbased_traceidratio",
            "OTEL_TRACES_SAMPLER_ARG", "0.5",
            "OTEL_TRACES_EXPORTER", "console",
            "OTEL_METRICS_EXPORTER", "none",
            "OTEL_LOGS_EXPORTER", "none"));
    program = closing(java.start());

    for (Client client : List.of(Client.JEDIS, Client.LETTUCE)) {
      connect(client.name(), client, "none", standIn.url());
      Set<String> flags = new HashSet<>();
      for (int i = 0; i < 20 || flags.size() < 2; i++) {
        flags.add(assertOneRequest("opentelemetry-agent", client.name()).substring(53));
      }
    }
    assertThat(program.errors()).contains("opentelemetry.jedis", "opentelemetry.lettuce");
    assertThat(program.warnings()).isEmpty();
  }

  private String assertOneRequest(String tracer, String name) {
    String request = program.ask("begin-trace " + tracer);
    program.run("watch " + name + " a", "commit " + name + " a 1", "end-trace");
    program.run("watch " + name + " b", "unwatch " + name);

    assertThat(request).matches("00-[0-9a-f]{32}-[0-9a-f]{16}-0[01]");
    for (String command : List.of("WATCH a", "MULTI", "SET", "EXEC")) {
      // A span that is not sampled is in no trace's picture, so only its trace matters.
      String known = request.endsWith("-01") ? request : request.substring(0, 35);
      assertThat(standIn.last(command).note().get("trace")).as(command).startsWith(known);
    }
    assertThat(standIn.last("WATCH b").note()).containsKey("site").doesNotContainKey("trace");
    return request;
  }
}
