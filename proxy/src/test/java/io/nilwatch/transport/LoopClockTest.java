package io.nilwatch.transport;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class LoopClockTest {
  private final LoopClock clock = new LoopClock();

  @Test
  void noTwoEventsShareATime() {
    long previous = clock.now();
    for (int i = 0; i < 10_000; i++) {
      long time = i % 11 == 0 ? clock.now() : clock.ofRead();
      assertThat(time - previous).isPositive();
      previous = time;
    }
  }

  @Test
  void aReadAfterAWaitIsNotDatedBeforeIt() throws InterruptedException {
    clock.ofRead();
    clock.onPause();
    Thread.sleep(2);
    long woken = System.nanoTime();
    assertThat(clock.ofRead() - woken).isNotNegative();
  }
}
