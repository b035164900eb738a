package io.nilwatch.upstream;

import io.nilwatch.attribution.Peers;
import io.nilwatch.attribution.RecentWrites;
import io.nilwatch.session.Credentials;
import java.net.SocketAddress;

/** What the connections to a server have to do with the fleet. For the event loop. */
public interface FleetAccess {
  Peers peers();

  RecentWrites writes();

  /** A client of a trusted server has logged in so. */
  void onLogin(Credentials login, SocketAddress server);
}
