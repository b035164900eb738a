package io.nilwatch.engine;

import io.nilwatch.guard.Admission;
import io.nilwatch.guard.Gate;
import io.nilwatch.guard.Link;
import io.nilwatch.session.Profile;
import io.nilwatch.session.ReplyMatcher;
import io.nilwatch.session.Session;
import io.nilwatch.session.UnobservedReason;
import io.nilwatch.time.TaskTimer;
import java.util.concurrent.TimeUnit;

/**
 * Holds a command that may not go out until earlier ones have been answered. From 7.2, Redis does
 * not answer a wrong password while it has another reply or a push to send, and the next reply
 * would then pass for the login's. So a login waits for the replies ahead of it, and where pushes
 * can come, the commands behind it wait for its own.
 */
final class ReplyGate implements Gate {
  static final long LOGIN_PATIENCE = TimeUnit.SECONDS.toNanos(1);

  private final Session session;
  private final ReplyMatcher matcher;
  private final Link link;
  private final TaskTimer loginTimer;

  ReplyGate(Session session, ReplyMatcher matcher, Link link) {
    this.session = session;
    this.matcher = matcher;
    this.link = link;
    loginTimer = new TaskTimer(link::schedule, this::checkLogin);
  }

  @Override
  public Admission admit(Incoming command, long now) {
    if (session.isUnobserved()) {
      return Admission.FORWARD;
    }
    if (matcher.awaitsResp3Login()) {
      loginTimer.start(LOGIN_PATIENCE - matcher.sinceLoginWasOvertaken(link.now()));
      return Admission.WAIT;
    }
    boolean waits =
        session.backlog().isFull() || (Profile.isLogin(command.request()) && matcher.awaitsReply());
    return waits ? Admission.WAIT : Admission.FORWARD;
  }

  private void checkLogin() {
    long now = link.now();
    if (matcher.sinceLoginWasOvertaken(now) >= LOGIN_PATIENCE) {
      matcher.stopObserving(UnobservedReason.UNCOUNTABLE, now);
    }
    link.wake();
  }
}
