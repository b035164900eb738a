package io.nilwatch.tracking;

import io.nilwatch.command.Key;
import java.time.Duration;

/**
 * The kinds of window whose nils nearly all have a writer that the proxy or its fleet saw. Among
 * those, one that has none is more likely a reply that came too late than an outsider's write.
 */
final class UsualWriters {
  private static final int SLOTS = 4096;
  private static final int ENOUGH = 500;

  /** So many seen writers make up for a missing one. Late replies come in bursts. */
  private static final int MISSING = 20;

  private final short[] balances = new short[SLOTS];
  private final RecentHashes justMissing = new RecentHashes(Duration.ofSeconds(1));

  void onNil(int kind, boolean writerSeen, long now) {
    int slot = Key.slot(kind, SLOTS);
    int balance = balances[slot] + (writerSeen ? 1 : -MISSING);
    balances[slot] = (short) Math.max(0, Math.min(balance, 2 * ENOUGH));
    if (!writerSeen) {
      justMissing.add(kind, now);
    }
  }

  boolean areSeen(int kind, long now) {
    return balances[Key.slot(kind, SLOTS)] >= ENOUGH && !justMissing.has(kind, now);
  }
}
