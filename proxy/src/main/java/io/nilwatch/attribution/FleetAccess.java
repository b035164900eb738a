package io.nilwatch.attribution;

import io.nilwatch.session.Credentials;

/** What the connections to a server have to do with the fleet. For the event loop. */
public interface FleetAccess {
  Peers peers();

  RecentWrites writes();

  /** A client of a trusted server has logged in so. */
  void onLogin(Credentials login);
}
