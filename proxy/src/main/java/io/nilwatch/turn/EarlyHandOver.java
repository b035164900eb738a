package io.nilwatch.turn;

/**
 * Whether one key's turn may pass on as the holder's {@code EXEC} goes out. That assumes that the
 * transaction changes the key, and that Redis runs it before the next {@code WATCH}, which comes on
 * another connection. When either fails, ever longer runs of turns wait for the reply.
 */
final class EarlyHandOver {
  private static final int FIRST_RUN = 8;
  private static final int LONGEST_RUN = 512;

  private int turnsToWait;
  private int nextRun = FIRST_RUN;

  boolean isAllowed() {
    return turnsToWait == 0;
  }

  void onChanged() {
    turnsToWait = Math.max(0, turnsToWait - 1);
  }

  void onFailed() {
    if (isAllowed()) {
      turnsToWait = nextRun;
      nextRun = Math.min(4 * nextRun, LONGEST_RUN);
    }
  }
}
