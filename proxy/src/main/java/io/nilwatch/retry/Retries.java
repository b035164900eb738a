package io.nilwatch.retry;

import java.util.concurrent.TimeUnit;

/**
 * How an attempt's loop has fared before it.
 *
 * @param nils how many attempts in a row have got nil
 * @param hasty how many of those were retried with no pause
 */
public record Retries(int nils, int hasty) {
  public static final Retries NONE = new Retries(0, 0);

  private static final long NO_PAUSE = TimeUnit.MILLISECONDS.toNanos(5);

  Retries afterNil(long pause) {
    return new Retries(nils + 1, hasty + (pause < NO_PAUSE ? 1 : 0));
  }

  /** Whether one more nil makes at least so many, most of them retried with no pause. */
  public boolean makeStorm(int length) {
    return nils + 1 >= length && 2 * hasty >= nils + 1;
  }
}
