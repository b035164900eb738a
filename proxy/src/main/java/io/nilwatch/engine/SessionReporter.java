package io.nilwatch.engine;

import io.nilwatch.command.Request;
import io.nilwatch.event.Event;
import io.nilwatch.event.EventSink;
import io.nilwatch.session.Client;
import io.nilwatch.session.Credentials;
import io.nilwatch.session.Profile;
import io.nilwatch.session.SessionListener;
import io.nilwatch.session.UnobservedReason;

/** Tells the server's discovery of logins, and the metrics of a connection that is not followed. */
final class SessionReporter extends SessionListener {
  private final Profile profile;
  private final Server server;
  private final EventSink events;

  SessionReporter(Profile profile, Server server, EventSink events) {
    this.profile = profile;
    this.server = server;
    this.events = events;
  }

  @Override
  public void onGreeted(Request request) {
    // A HELLO without AUTH says nothing of whether an earlier password still works.
    if (Profile.isLogin(request) || profile.credentials().equals(Credentials.NONE)) {
      server.onLogin(profile.credentials());
    }
  }

  @Override
  public void onUnobserved(UnobservedReason reason) {
    events.emit(new Event.Unobserved(reason));
  }

  void warnOfAbort(String why) {
    events.emit(new Event.OwnAbort(line("aborted a transaction on", why)));
  }

  void warnOfClose(String why) {
    events.onWarning(line("closed", why));
  }

  private String line(String deed, String why) {
    Client client = profile.client();
    return "nilwatch %s connection %d from %s: %s."
        .formatted(deed, client.id(), client.address(), why);
  }
}
