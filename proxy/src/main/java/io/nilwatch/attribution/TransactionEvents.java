package io.nilwatch.attribution;

import io.nilwatch.session.Outcome;

/**
 * How transactions and retry loops ended. Called on the event loop, so nothing here may block. The
 * attempts of one loop arrive in order, a few milliseconds after their replies.
 */
public interface TransactionEvents {
  /** Every transaction, so this must be cheap. {@code guarded} is true if it ran under a watch. */
  void onTransaction(Outcome outcome, boolean guarded);

  /** Every window, so this must be cheap. */
  void onWindowClosed(long lengthNanos);

  /**
   * A guarded transaction outside any trace committed on its first try, with no wait. Must be
   * cheap.
   */
  void onFirstTryCommit();

  void onConflict(Conflict conflict);

  /** A loop that had a conflict, a wait for a turn or a traceparent ended with this commit. */
  void onLoopCommitted(Attempt attempt);

  /** A loop that had a conflict ended without a commit; this was its last attempt. */
  void onLoopAbandoned(Attempt last);
}
