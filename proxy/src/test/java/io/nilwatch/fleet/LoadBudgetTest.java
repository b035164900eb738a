package io.nilwatch.fleet;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LoadBudgetTest {
  private static final long MILLI = 1_000_000;
  private static final int SECONDS = 100;

  @ParameterizedTest
  @ValueSource(ints = {5, 50, 500})
  void aFleetThatAlwaysWantsToAskGetsTheSameDeliveriesWhateverItsSize(int members) {
    assertThat(members * requestsAllowed(members, 200, MILLI) / SECONDS).isBetween(1500, 1650);
  }

  /** Each has 1,000 aborts a second on four keys, and asks ten times a second. */
  @Test
  void fiveSidecarsUnderHeavyContentionAreNotSampled() {
    int bytesThereAndBack = 2 * 100 * 4 * 46;
    assertThat(requestsAllowed(5, bytesThereAndBack, 20 * MILLI)).isEqualTo(50 * SECONDS);
  }

  private static int requestsAllowed(int members, int bytes, long interval) {
    LoadBudget budget = new LoadBudget(0);
    int allowed = 0;
    for (long now = 0; now < SECONDS * 1000 * MILLI; now += interval) {
      if (budget.allows(LoadBudget.Priority.HOT_KEYS, now)) {
        budget.charge(members, bytes, now);
        allowed++;
      }
    }
    return allowed;
  }
}
