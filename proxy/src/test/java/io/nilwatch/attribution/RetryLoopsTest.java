package io.nilwatch.attribution;

import static io.nilwatch.Rig.patiently;
import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.Rig;
import io.nilwatch.attribution.Records.Found;
import io.nilwatch.kit.RawClient;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class RetryLoopsTest {
  @RegisterExtension final Rig rig = new Rig();
  private final Records records = new Records(rig);

  @Test
  void countsUpThroughALoopAndStartsOverAfterItsCommit() {
    pipeline(rig.start().connect(), lose("a b"), lose("b a"), lose("a b"), win("a b"), lose("a b"));

    assertThat(attemptsByTrace(4)).containsExactlyInAnyOrder(List.of(3, 2, 1), List.of(1));
    rig.awaitCount("attempts_per_commit_sum", 4);
  }

  @Test
  void otherKeysOrAnotherConnectionAreAnotherLoop() {
    pipeline(rig.start().connect(), lose("a"), lose("b"), lose("a b"), lose("a"));
    pipeline(rig.connect(), lose("a"));

    assertThat(attemptsByTrace(5))
        .containsExactlyInAnyOrder(List.of(2, 1), List.of(1), List.of(1), List.of(1));
  }

  @Test
  void aLoopThatIsNotTakenUpAgainEnds() {
    RawClient client = rig.start().connect();
    pipeline(client, lose("a"));
    rig.awaitCount("loops_abandoned_total", 1);
    pipeline(client, lose("a"));

    assertThat(attemptsByTrace(2)).containsExactly(List.of(1), List.of(1));
  }

  @Test
  void anotherTraceOnTheSameConnectionIsAnotherLoop() {
    pipeline(rig.start().connect(), echo(1), lose("a"), lose("a"), echo(2), lose("a"));

    assertThat(attemptsByTrace(3)).containsExactlyInAnyOrder(List.of(2, 1), List.of(1));
    assertThat(records.all()).extracting(Found::traceId).containsOnly(trace(1), trace(2));
  }

  @Test
  void aTraceparentCarriesALoopAcrossConnections() {
    RawClient first = rig.start().connect();
    RawClient second = rig.connect();
    AtomicInteger traces = new AtomicInteger();

    // A stalled machine can put too long a pause between the two.
    patiently()
        .untilAsserted(
            () -> {
              int trace = traces.incrementAndGet();
              pipeline(first, echo(trace), lose("a"));
              pipeline(second, echo(trace), lose("a"));
              assertThat(attemptsByTrace(2 * trace)).contains(List.of(2, 1));
            });
  }

  private static String lose(String keys) {
    return "WATCH " + keys + "\r\nINCR " + keys.charAt(0) + "\r\nMULTI\r\nEXEC\r\n";
  }

  private static String win(String keys) {
    return "WATCH " + keys + "\r\nMULTI\r\nEXEC\r\n";
  }

  private static String echo(int trace) {
    return "ECHO 00-" + trace(trace) + "-00f067aa0ba902b7-01\r\n";
  }

  private static String trace(int number) {
    return "%032x".formatted(number);
  }

  /** In one write, so that no pause can come between the attempts. */
  private static void pipeline(RawClient client, String... parts) {
    String commands = String.join("", parts);
    client.sendRaw(commands);
    client.read((int) commands.lines().count());
  }

  private List<List<Integer>> attemptsByTrace(int conflicts) {
    Map<String, List<Integer>> attempts =
        records.await(conflicts).stream()
            .collect(
                Collectors.groupingBy(
                    Found::traceId, Collectors.mapping(Found::attempt, Collectors.toList())));
    return List.copyOf(attempts.values());
  }
}
