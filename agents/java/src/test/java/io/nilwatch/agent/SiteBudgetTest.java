package io.nilwatch.agent;

import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.agent.SiteBudget.Rank;
import org.junit.jupiter.api.Test;

/** A hundred seconds on a manual clock, where a walk takes 30 µs. */
class SiteBudgetTest {
  private static final long WALK = 30_000;
  private static final long END = 100_000_000_000L;

  private long now;
  private long walks;
  private final SiteBudget budget =
      new SiteBudget(
          () -> now,
          () -> {
            now += WALK;
            walks++;
            return "site";
          });

  @Test
  void aFloodOfEveryKindTakesTwoPercent() {
    for (int kind = 0; now < END; kind++, now += 100_000) {
      budget.site(kind, Rank.IN_TRANSACTION);
    }

    assertThat((double) walks * WALK / END).isBetween(0.019, 0.021);
  }

  @Test
  void aFloodDoesNotStarveARareKindOfLowerRank() {
    for (int i = 0; now < END; i++, now += 100_000) {
      budget.site(1, Rank.IN_TRANSACTION);
      if (i % 2000 == 0) {
        assertThat(budget.site(2, Rank.OTHER)).isNotNull();
      }
    }
  }

  @Test
  void writesInATransactionGoBeforeGuardedKeysAndThoseBeforeOthers() {
    int[] found = new int[3];
    for (int i = 0; now < END; i++, now += 100_000) {
      found[0] += budget.site(1, Rank.OTHER) == null ? 0 : 1;
      found[1] += budget.site(2, Rank.GUARDED_KEY) == null ? 0 : 1;
      if (i % 50 == 0) {
        assertThat(budget.site(3, Rank.IN_TRANSACTION)).isNotNull();
      }
    }

    assertThat(found[1]).isGreaterThan(10 * found[0]);
  }
}
