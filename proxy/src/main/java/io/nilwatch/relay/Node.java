package io.nilwatch.relay;

import io.nilwatch.blame.Blame;
import io.nilwatch.session.Credentials;
import java.net.SocketAddress;

/** One server, and what the proxy keeps for all of its clients together. */
final class Node {
  private final Dialer dialer;
  private final Discovery discovery;
  private final Sides sides;
  private final Blame blame;

  /**
   * Opens no connection until its discovery is started.
   *
   * @param survey given a logged-in connection each time that the server is found anew
   */
  Node(SocketAddress address, Shared shared, Discovery.Survey survey) {
    dialer = new Dialer(address, shared);
    ServerObservatory observatory = new ServerObservatory(dialer, shared);
    Blame explainer = new Blame(observatory, shared.events(), shared.settings().attribution());
    blame = explainer;
    discovery = new Discovery(dialer, shared, () -> explainer.expect(Credentials.NONE), survey);
    sides = new Sides(dialer, discovery, shared);
  }

  Dialer dialer() {
    return dialer;
  }

  Discovery discovery() {
    return discovery;
  }

  Sides sides() {
    return sides;
  }

  Blame blame() {
    return blame;
  }
}
