package io.nilwatch.tracking;

/** Why a key should be tracked. The greater the need, the more of each limit it may use. */
enum TrackingNeed {
  /** Nothing is known against it. */
  CALM(800, 20),
  /**
   * Its pattern has been behind a nil that no write through this proxy explained, or was in a
   * window whose nil found no key.
   */
  CONFLICTING(5_000, 80),
  /** The same is true of the key itself. */
  CONTENDED(10_000, 100);

  /** The entries that this process may leave for the key's pattern. */
  final int entriesPerPattern;

  /** How full the server's table may be, so that calm keys never crowd out conflicting ones. */
  final int percentOfTable;

  TrackingNeed(int entriesPerPattern, int percentOfTable) {
    this.entriesPerPattern = entriesPerPattern;
    this.percentOfTable = percentOfTable;
  }
}
