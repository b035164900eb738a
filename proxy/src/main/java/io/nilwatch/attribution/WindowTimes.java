package io.nilwatch.attribution;

import java.util.function.LongUnaryOperator;

/**
 * When a window was open, in nanoseconds on some clock. The server ran the {@code WATCH} between
 * the first two times, and the {@code EXEC} between the last two.
 */
public record WindowTimes(long watchSent, long watchAnswered, long execSent, long execAnswered) {
  private static final int POINTS = 8;

  /** On another clock, given the earliest and the latest that a time can be there. */
  public WindowTimes convert(LongUnaryOperator earliest, LongUnaryOperator latest) {
    return new WindowTimes(
        earliest.applyAsLong(watchSent),
        latest.applyAsLong(watchAnswered),
        earliest.applyAsLong(execSent),
        latest.applyAsLong(execAnswered));
  }

  /** Whether a command that ran between these two times must have run inside the window. */
  boolean surelyHolds(long sent, long answered) {
    return sent - watchAnswered > 0 && execSent - answered > 0;
  }

  /** The chance that it did. */
  double chanceOfHolding(long sent, long answered) {
    long from = sent - watchSent > 0 ? sent : watchSent;
    long to = execAnswered - answered > 0 ? answered : execAnswered;
    if (to - from < 0) {
      return 0;
    }
    double sum = 0;
    for (int i = 0; i < POINTS; i++) {
      long at = from + (to - from) * (2 * i + 1) / (2 * POINTS);
      sum +=
          shareBefore(at, watchSent, watchAnswered) * (1 - shareBefore(at, execSent, execAnswered));
    }
    return sum / POINTS * (to - from + 1.0) / (answered - sent + 1.0);
  }

  /** Bounds add up several uncertainties, so the truth is seldom near either end. */
  private static double shareBefore(long time, long from, long to) {
    double x = Math.max(0, Math.min(1, (time - from + 0.5) / (to - from + 1.0)));
    return x * x * (3 - 2 * x);
  }
}
