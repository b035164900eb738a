package io.nilwatch.promises;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class ContentionTest {
  private static final int ROUNDS = Lanes.LONG ? 120 : 10;
  private static final int SPARE_ROUNDS = 90;

  @Test
  @Timeout(value = 10, unit = TimeUnit.MINUTES)
  void noUpdateIsLostWhileSideConnectionsDieAndRedisIsBusy() throws Exception {
    Lanes.run(
        Stream.of(Mode.values()).filter(mode -> !mode.enforces()).toList(), ContentionTest::check);
  }

  private static void check(Mode mode) throws Exception {
    try (Contention run = new Contention(Build.SHIPPED, mode)) {
      for (int round = 0; round < ROUNDS || !hasSeenEverything(run, mode); round++) {
        assertThat(round)
            .as(() -> "too little in " + summary(mode, run))
            .isLessThan(ROUNDS + SPARE_ROUNDS);
        assertThat(run.round()).as("lost updates in mode %s", mode).isEmpty();
      }
      System.out.println("No lost update in " + summary(mode, run));
      assertThat(run.proxy.count("internal_errors_total")).as(run.proxy.log::toString).isZero();
    }
  }

  /** A slow machine goes on for longer, rather than pass on a run in which nothing happened. */
  private static boolean hasSeenEverything(Contention run, Mode mode) {
    return run.total(worker -> worker.commits) >= 100
        && run.total(worker -> worker.nils) >= 20
        && run.total(worker -> worker.refusals) > 0
        && run.proxy.count("windows_resumed_total") >= 20
        && run.proxy.count("guards_lost_total") > 0
        && (mode != Mode.TURNS || run.proxy.count("turn_wait_seconds_count{end=\"turn") >= 10)
        && (mode != Mode.AGENT || run.proxy.count("windows_rescued_total") > 0)
        && run.faults.kills > 0;
  }

  private static String summary(Mode mode, Contention run) {
    return "%s: %d commits, %d nils, %d releases, %d resumes, %d kills, %d busy spells, %d guards lost"
        .formatted(
            mode,
            run.total(worker -> worker.commits),
            run.total(worker -> worker.nils),
            run.proxy.count("windows_released_total"),
            run.proxy.count("windows_resumed_total"),
            run.faults.kills,
            run.faults.busySpells,
            run.proxy.count("guards_lost_total"));
  }
}
