package io.nilwatch.relay;

import io.nilwatch.blame.Blame;
import io.nilwatch.session.Credentials;
import java.net.InetSocketAddress;

/** One server, and what the proxy keeps for all of its clients together. */
final class Node {
  private final Dialer dialer;
  private final Discovery discovery;
  private final Sides sides;
  private final Blame blame;

  Node(InetSocketAddress address, Shared shared) {
    dialer = new Dialer(address, shared.loop(), shared.background());
    ServerObservatory observatory = new ServerObservatory(dialer, shared);
    Blame explainer = new Blame(observatory, shared.events(), shared.settings().attribution());
    blame = explainer;
    discovery = new Discovery(dialer, shared, () -> explainer.expect(Credentials.NONE));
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
