package io.nilwatch.lab.race;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nilwatch.kit.RawClient;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class RaceTest {
  private static final long SECOND = Duration.ofSeconds(1).toNanos();

  @Test
  void onlyTheTimedLengthCountsTowardsRatesAndOnlyTheLeadInIsLeftOutOfTheRest() {
    List<Operation> operations =
        List.of(
            new Operation(0, 9, true, -9 * SECOND, -1),
            new Operation(0, 2, true, -1, SECOND / 2),
            new Operation(1, 10, false, -2 * SECOND, SECOND),
            new Operation(0, 1, true, SECOND, SECOND + 1),
            new Operation(1, 5, true, SECOND, 3 * SECOND));
    Outcome run = new Outcome(operations, Duration.ofSeconds(2), 1, 120, 27);

    for (Outcome outcome : List.of(run, run.plus(run))) {
      assertThat(outcome.commitsPerSecond()).isEqualTo(1);
      assertThat(outcome.commitsOf(1)).isZero();
      assertThat(outcome.triesPerCommit()).isEqualTo(6);
      assertThat(outcome.percentGivenUp()).isEqualTo(25);
      assertThat(outcome.p99Millis()).isEqualTo(3000);
      assertThat(outcome.commandsPerCommit()).isEqualTo(30);
      assertThat(outcome.nilsPerCommit()).isEqualTo(5.75);
    }
  }

  @Test
  void keysAreDrawnByZipfsLaw() {
    ZipfKeys keys = new ZipfKeys(1000);
    Random random = new Random(1);
    List<String> drawn = Stream.generate(() -> keys.draw(1, random).get(0)).limit(75_000).toList();

    // The thousandth harmonic number is about 7.5.
    assertThat(drawn.stream().filter("counter:1"::equals).count()).isBetween(9_500L, 10_500L);
    assertThat(drawn.stream().filter("counter:10"::equals).count()).isBetween(880L, 1_120L);
    assertThat(new ZipfKeys(4).draw(4, random)).hasSize(4).doesNotHaveDuplicates();
  }

  @Test
  void redisCountsWhatTheClientsTried() {
    try (Deployment direct = new Deployment(0, List.of())) {
      Outcome outcome = direct.run(CounterRace.zipf(4, Retry.AT_ONCE), Duration.ofMillis(200));

      long tries = outcome.operations().stream().mapToLong(Operation::tries).sum();
      assertThat(outcome.execs()).isEqualTo(tries);
      // WATCH, four GETs, MULTI and EXEC; the SETs run only in a commit.
      assertThat(outcome.commands()).isEqualTo(7 * tries + 4 * outcome.commits());
    }
  }

  @Test
  void lostUpdateFailsTheRun() {
    Race losing =
        new Race() {
          @Override
          public List<String> keys() {
            return List.of("counter");
          }

          @Override
          public List<Operation> run(List<Integer> ports, Duration length) {
            try (RawClient redis = RawClient.connect(ports.get(0))) {
              redis.call("MULTI");
              redis.call("SET", "counter", "1");
              redis.call("EXEC");
            }
            return List.of(new Operation(0, 1, true, 0, 1), new Operation(1, 1, true, 0, 1));
          }
        };

    try (Deployment direct = new Deployment(0, List.of())) {
      assertThatThrownBy(() -> direct.run(losing, Duration.ZERO))
          .hasMessage("2 commits left the counters at 1");
    }
  }
}
