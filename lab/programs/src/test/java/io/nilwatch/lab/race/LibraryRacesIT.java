package io.nilwatch.lab.race;

import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.kit.RawClient;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Real clients in their own retry loops. Every run also checks the counter against the commits. */
class LibraryRacesIT {
  private static final int LEAST_COMMITS = 100;

  // One for each test, since a pause of turns outlasts the race that caused it. The wait is long
  // because one that runs out on a loaded machine ends in a nil.
  @AutoClose
  final Deployment with = new Deployment(1, List.of("--take-turns", "*", "--turn-wait", "5s"));

  @Test
  void turnsSpareRedisPyMostOfItsNils() {
    assertFarFewerNils(new RedisPyRace());
  }

  @Test
  void turnsSpareASpringSessionMostOfItsNils() {
    assertFarFewerNils(SpringRace.SESSION_CALLBACK);
  }

  /** It reads before WATCH, so what it read is stale by its turn, and turns promise it no gain. */
  @Test
  void springsAtomicLongLosesNoUpdate() {
    Outcome outcome = with.run(SpringRace.UPDATE_AND_GET, Duration.ofSeconds(1));

    try (RawClient redis = with.redis().connect()) {
      assertThat(Long.parseLong(redis.text("GET", SpringRace.UPDATE_AND_GET.keys().get(0))))
          .isPositive()
          .isEqualTo(outcome.commits());
    }
  }

  private void assertFarFewerNils(Race race) {
    try (Deployment without = new Deployment(1, List.of())) {
      assertThat(nilsPerCommit(with, race)).isLessThan(nilsPerCommit(without, race) / 2);
    }
  }

  /** Over a number of commits, however long they take. */
  private static double nilsPerCommit(Deployment deployment, Race race) {
    Duration length = Duration.ofSeconds(1);
    Outcome all = deployment.run(race, length);
    while (all.commits() < LEAST_COMMITS) {
      all = all.plus(deployment.run(race, length));
    }
    return all.nilsPerCommit();
  }
}
