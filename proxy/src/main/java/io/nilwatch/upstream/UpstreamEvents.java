package io.nilwatch.upstream;

import io.nilwatch.attribution.TransactionEvents;
import io.nilwatch.session.OperatorLog;

/** All that the proxy's own connections tell the outside. Nothing here may block. */
public interface UpstreamEvents extends TransactionEvents, OperatorLog {
  void onSideConnectionOpened();

  void onSideConnectionClosed();
}
