package io.nilwatch.engine;

import io.nilwatch.command.Kind;
import io.nilwatch.command.Request;
import io.nilwatch.guard.Admission;
import io.nilwatch.guard.Gate;
import io.nilwatch.session.Profile;
import io.nilwatch.session.ReplyMatcher;
import io.nilwatch.session.Session;

/** Holds a command that may not go out until earlier ones have been answered. */
record ReplyGate(Session session, ReplyMatcher matcher) implements Gate {
  @Override
  public Admission admit(Incoming command, long now) {
    boolean waits = session.backlog().isFull() || couldGoUnanswered(command.request());
    return waits && !session.isUnobserved() ? Admission.WAIT : Admission.FORWARD;
  }

  /** Redis 8 does not answer a wrong password while it has another reply still to send. */
  private boolean couldGoUnanswered(Request request) {
    return (request.kind() == Kind.AUTH || request.kind() == Kind.HELLO)
        && matcher.awaitsReply()
        && Profile.credentialsIn(request) != null;
  }
}
