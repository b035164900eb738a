package io.nilwatch.relay;

import io.nilwatch.blame.TransactionEvents;
import io.nilwatch.guard.GuardEvents;
import io.nilwatch.rules.RuleEvents;
import io.nilwatch.session.Blindness;

/** All that the proxy tells the outside. Called on the event loop, so nothing here may block. */
public interface ProxyEvents extends GuardEvents, TransactionEvents, RuleEvents {
  void onConnectionOpened();

  void onConnectionClosed(CloseCause cause);

  void onConnectionUnobserved(Blindness reason);

  void onSideConnectionOpened();

  void onSideConnectionClosed();

  /** One line for the operator. It holds no key, value or password, but may hold a user's name. */
  void onInfo(String message);

  /** As {@link #onInfo}, for something that needs attention. */
  void onWarning(String message);
}
