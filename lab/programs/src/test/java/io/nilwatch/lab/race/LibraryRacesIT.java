package io.nilwatch.lab.race;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/** Real clients in their own retry loops. Every run also checks the counter against the commits. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class LibraryRacesIT {
  private static final int LEAST_COMMITS = 100;

  @AutoClose final Deployment without = new Deployment(1, List.of());

  // A wait that runs out on a loaded machine would end in a nil.
  @AutoClose
  final Deployment with = new Deployment(1, List.of("--take-turns", "*", "--turn-wait", "5s"));

  @Test
  void turnsSpareRedisPyMostOfItsNils() {
    assertFarFewerNils(new RedisPyRace());
  }

  @Test
  void turnsSpareSpringMostOfItsNils() {
    assertFarFewerNils(new SpringRace());
  }

  private void assertFarFewerNils(Race race) {
    assertThat(nilsPerCommit(with, race)).isLessThan(nilsPerCommit(without, race) / 2);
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
