package io.nilwatch.orphan;

import io.nilwatch.session.Client;

/** Called on the event loop, so nothing here may block. */
public interface OrphanEvents {
  /** A transaction was refused, because an orphaned window may have been its guard. */
  void onOrphanRefused(Client client, String server, int database, long now);
}
