package io.nilwatch.tracking;

import io.nilwatch.command.Request;
import io.nilwatch.session.Outcome;
import io.nilwatch.session.Window;
import org.jspecify.annotations.Nullable;

/**
 * Which keys one connection's latest commit watched, for its writes, which are seen after its
 * window has ended. Only hashes are kept, so that no key outlives its window.
 */
public final class CommittedWatches {
  private static final int MAX_KEYS = 64;
  private static final int[] NONE = {};

  private int[] hashes = NONE;
  private int count;
  private long execSentAt;

  public void onTransactionEnded(Outcome outcome, @Nullable Window live, long sentAt) {
    count = 0;
    if (outcome == Outcome.COMMITTED && live != null) {
      count = Math.min(live.watches().size(), MAX_KEYS);
      hashes = hashes.length < count ? new int[count] : hashes;
      for (int i = 0; i < count; i++) {
        hashes[i] = live.watches().get(i).keyHash();
      }
      execSentAt = sentAt;
    }
  }

  /** A write that was sent together with the {@code EXEC} counts as one of its own. */
  public boolean include(Request write, int key, long sentAt) {
    for (int i = 0; i < count && sentAt == execSentAt; i++) {
      if (hashes[i] == write.keyHash(key)) {
        return true;
      }
    }
    return false;
  }
}
