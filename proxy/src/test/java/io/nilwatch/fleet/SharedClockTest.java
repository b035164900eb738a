package io.nilwatch.fleet;

import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.attribution.WindowTimes;
import java.util.Random;
import java.util.function.LongUnaryOperator;
import org.junit.jupiter.api.Test;

class SharedClockTest {
  private static final long MILLI = 1_000_000;
  private static final long HOUR = 3_600_000 * MILLI;

  /** Two members whose clocks are hours apart and drift, with up to 5 ms of delay each way. */
  @Test
  void aTimeThatGoesFromOneMemberToAnotherKeepsItsTrueOneBetweenItsBounds() {
    Random random = new Random(1);
    LongUnaryOperator onA = real -> real + real / 2500 - 3 * HOUR;
    LongUnaryOperator onB = real -> real - real / 2500 + 7 * HOUR;
    SharedClock a = new SharedClock();
    SharedClock b = new SharedClock();
    long widest = 0;
    for (long real = HOUR; real < HOUR + 60_000 * MILLI; real += 100 * MILLI) {
      read(a, onA, real, random);
      read(b, onB, real + 10 * MILLI, random);
      long event = real - random.nextLong(5000 * MILLI);
      long at = onA.applyAsLong(event);
      WindowTimes there = b.toLocal(a.toShared(new WindowTimes(at, at, at, at)));
      assertThat(onB.applyAsLong(event)).isBetween(there.watchSent(), there.watchAnswered());
      widest = Math.max(widest, there.watchAnswered() - there.watchSent());
    }
    assertThat(widest).isLessThan(30 * MILLI);
    assertThat(a.isSteady(onA.applyAsLong(HOUR + 60_000 * MILLI))).isTrue();
  }

  private static void read(SharedClock clock, LongUnaryOperator local, long real, Random random) {
    long ran = real + random.nextLong(5 * MILLI);
    clock.onReading(
        local.applyAsLong(real),
        ran / 1000 * 1000,
        local.applyAsLong(ran + random.nextLong(MILLI)));
  }

  @Test
  void aHostKeepsItsOwnTimeUnlessItIsClearlyOff() {
    SharedClock clock = new SharedClock();
    clock.onReading(0, HOUR, MILLI);
    clock.onHostTime(MILLI, 3_600_015, MILLI);
    clock.onHostTime(MILLI, 3_600_400, 500 * MILLI);
    assertThat(clock.aheadMillis()).isZero();

    clock.onHostTime(MILLI, 3_180_000, MILLI);
    clock.onHostTime(MILLI, 3_180_009, MILLI);
    assertThat(clock.aheadMillis()).isEqualTo(420_000);
  }

  @Test
  void aClockThatIsSetProvesNothingForAWhile() {
    SharedClock clock = new SharedClock();
    clock.onReading(0, HOUR, MILLI);
    assertThat(clock.isSteady(2000 * MILLI)).isTrue();
    clock.onReading(2000 * MILLI, HOUR + 1900 * MILLI, 2001 * MILLI);
    assertThat(clock.isSteady(2002 * MILLI)).isFalse();
    assertThat(clock.toShared(2000 * MILLI)).isBetween(HOUR + 1899 * MILLI, HOUR + 1901 * MILLI);
  }
}
