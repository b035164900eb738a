package io.nilwatch.relay;

import io.nilwatch.command.Kind;
import io.nilwatch.command.Request;
import io.nilwatch.guard.Guards;
import io.nilwatch.guard.Link;
import io.nilwatch.guard.SidePool;
import io.nilwatch.resp.Header;
import io.nilwatch.rules.Rules;
import io.nilwatch.session.Blindness;
import io.nilwatch.session.Client;
import io.nilwatch.session.ReplyMatcher;
import io.nilwatch.session.Session;
import io.nilwatch.session.SessionListener;

/** Everything that follows one client's connection, joined up. */
record Pipework(Session session, ReplyMatcher matcher, Guards guards, Rules rules) {
  static Pipework assemble(Client client, Link link, SidePool sides, Node node, Shared shared) {
    Discovery discovery = node.discovery();
    ProxySettings settings = shared.settings();
    ProxyEvents events = shared.events();
    Session session = new Session(client, shared.requests(), node.blame()::namesWatchedKey);
    Guards guards = Guards.attach(session, link, sides, settings.guards(), events);
    Rules rules = Rules.attach(shared.rulebook(), session, link, guards, discovery::info);
    node.blame().follow(session, link);
    session.addListener(
        new SessionListener() {
          @Override
          public void onRan(Request request, Header reply, long sentAt, long now) {
            if ((request.kind() == Kind.AUTH || request.kind() == Kind.HELLO) && !reply.isError()) {
              discovery.offer(session.profile().credentials());
            }
          }

          @Override
          public void onBlind(Blindness reason) {
            events.onConnectionUnobserved(reason);
          }
        });
    ReplyMatcher matcher = new ReplyMatcher(session, () -> discovery.info().mayBeCluster());
    return new Pipework(session, matcher, guards, rules);
  }
}
