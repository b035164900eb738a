package io.nilwatch.session;

import io.nilwatch.command.Kind;
import io.nilwatch.command.Request;
import io.nilwatch.resp.Header;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Pairs each reply with its request and hands both to the session. Where counting could go wrong,
 * the session stops being observed instead: nothing is ever guessed.
 */
public final class ReplyMatcher {
  /** What the server is in the middle of sending. */
  private enum Frame {
    NONE,
    REPLY,
    /** A push, a message or a confirmation. */
    PUB_SUB
  }

  private final Session session;
  private final Backlog backlog;
  private final BooleanSupplier isCluster;

  private boolean frameless;
  private boolean execHadArguments;
  private boolean loginOvertaken;
  private long overtakenAt;
  private Frame frame = Frame.NONE;
  private boolean frameIsReply;
  private int elementIndex;
  private @Nullable Kind confirmed;
  private long subscriptionTotal;
  private long confirmationsLeft;

  public ReplyMatcher(Session session, BooleanSupplier isCluster) {
    this.session = session;
    this.backlog = session.backlog();
    this.isCluster = isCluster;
  }

  /** Returns whether the request was taken over, so that the caller needs a new one. */
  public boolean onSent(Request request, long now) {
    if (session.isUnobserved()) {
      return false;
    }
    boolean first = backlog.isEmpty();
    boolean taken = session.onSent(request, now);
    if (first) {
      passSilentRequests(now);
    }
    return taken;
  }

  public void onExecReplaced() {
    backlog.onExecReplaced();
  }

  public void onExecWithArguments() {
    execHadArguments = true;
  }

  /** Whether an unmatched complaint about the arguments of {@code EXEC} may be the client's due. */
  public boolean hasSeenExecWithArguments() {
    return execHadArguments;
  }

  public void onInjected(int count) {
    backlog.addInjected(count);
  }

  /**
   * Whether replies still have to be scanned: an unobserved session may owe some of the proxy's
   * own.
   */
  public boolean isFollowing() {
    return !session.isUnobserved() || backlog.hasInjected();
  }

  /** The request that a frame answers, or null for a push or message. {@link #onStart} is next. */
  public @Nullable Request requestFor(Header start) {
    return isPubSubFrame(start) || backlog.isEmpty() ? null : backlog.first();
  }

  /** The same for an element of the reply to {@code EXEC}. {@link #onElement} is next. */
  public @Nullable Request requestForElement() {
    return frame == Frame.PUB_SUB ? null : session.nextQueued();
  }

  /** Whether any of a reply is still to come. A request leaves the backlog as its reply starts. */
  public boolean awaitsReply() {
    return !backlog.isEmpty() || frame == Frame.REPLY;
  }

  /** Whether the oldest request is a login, on a connection that may get a push at any time. */
  public boolean awaitsResp3Login() {
    return session.profile().isResp3() && !backlog.isEmpty() && Profile.isLogin(backlog.first());
  }

  /** How long ago a push first came ahead of that login's reply, which may never follow; or 0. */
  public long sinceLoginWasOvertaken(long now) {
    return loginOvertaken ? now - overtakenAt : 0;
  }

  /** Whether the server still sends whole RESP replies, whatever they may answer. */
  public boolean hasFrames() {
    return !frameless;
  }

  /** Whether nobody cares about the next reply, unless it is an error or an aggregate. */
  public boolean isNextUnremarkable() {
    return session.isCalm() && backlog.isFirstUnremarkable();
  }

  /** The request that such a reply answers. */
  public Request oldest() {
    return backlog.first();
  }

  /** In place of the other three calls, for such a reply. */
  public void onUnremarkableReply(long now) {
    backlog.recycle(backlog.removeFirst());
    if (backlog.hasMoreThanPlain()) {
      passSilentRequests(now);
    }
  }

  private boolean isPubSubFrame(Header start) {
    if (start.type() != '*') {
      return start.type() == '>';
    }
    return !session.profile().isResp3()
        && (session.subscriptions().any()
            || (!backlog.isEmpty() && backlog.first().kind().isSubscription()));
  }

  public void onStart(Header start, long now) {
    frame = isPubSubFrame(start) ? Frame.PUB_SUB : Frame.REPLY;
    if (frame == Frame.PUB_SUB) {
      frameIsReply = start.type() == '*';
      elementIndex = 0;
      confirmed = null;
    } else if (backlog.isEmpty()) {
      stopObserving(UnobservedReason.PROTOCOL, now);
    } else {
      loginOvertaken = false;
      Request request = backlog.removeFirst();
      if (!session.replyMode().isConfirmedBy(start)) {
        stopObserving(UnobservedReason.UNCOUNTABLE, now);
      }
      if (request.kind() == Kind.INJECTED || session.isUnobserved()) {
        backlog.recycle(request);
      } else {
        session.onReply(request, start, now);
      }
      passSilentRequests(now);
    }
  }

  public void onElement(Header element, long now) {
    if (frame != Frame.PUB_SUB) {
      session.onElement(element, now);
      dropUnmatchable();
      return;
    }
    if (elementIndex == 0) {
      confirmed = Subscriptions.confirmedBy(element);
      frameIsReply &= confirmed == null && !Subscriptions.isMessage(element);
    } else if (elementIndex == 2) {
      subscriptionTotal = element.number();
    }
    elementIndex++;
  }

  public void onEnd(long now) {
    Frame ended = frame;
    frame = Frame.NONE;
    if (ended == Frame.PUB_SUB) {
      overtakenAt = loginOvertaken ? overtakenAt : now;
      loginOvertaken = awaitsResp3Login();
      onPubSubEnd(now);
    }
  }

  private void onPubSubEnd(long now) {
    Kind kind = confirmed;
    boolean answers = kind == null ? frameIsReply : onConfirmation(kind);
    if (answers && !backlog.isEmpty()) {
      Request request = backlog.removeFirst();
      if (kind == null && request.kind().changesSession()) {
        // Redis answers no such command with an array here, so its effect is not known.
        stopObserving(UnobservedReason.UNCOUNTABLE, now);
      }
      backlog.recycle(request);
      passSilentRequests(now);
    }
  }

  /** Whether this was the last confirmation due for the oldest request. */
  private boolean onConfirmation(Kind kind) {
    boolean solicited = !backlog.isEmpty() && backlog.first().kind() == kind;
    if (solicited && confirmationsLeft == 0) {
      confirmationsLeft = session.subscriptions().confirmationsFor(backlog.first());
    }
    session.subscriptions().onConfirmation(kind, subscriptionTotal);
    return solicited && --confirmationsLeft == 0;
  }

  /** Each request is looked at once, as it becomes the oldest: the state is exact by then. */
  private void passSilentRequests(long now) {
    while (!backlog.isEmpty() && !session.isUnobserved()) {
      Request request = backlog.first();
      if (endsCounting(request)) {
        stopObserving(
            request.kind() == Kind.STREAM ? UnobservedReason.STREAM : UnobservedReason.UNCOUNTABLE,
            now);
      } else if (session.replyMode().silences(request, session.isInMulti())) {
        onSilent(backlog.removeFirst(), now);
      } else {
        return;
      }
    }
    dropUnmatchable();
  }

  /**
   * An unobserved session counts replies only as far as the proxy's own, ahead of which nothing but
   * a blank line is silent. The other requests would keep their share of the pool until the close.
   */
  private void dropUnmatchable() {
    while (session.isUnobserved()
        && !backlog.isEmpty()
        && (!backlog.hasInjected() || backlog.first().kind() == Kind.EMPTY)) {
      backlog.recycle(backlog.removeFirst());
    }
  }

  private boolean endsCounting(Request request) {
    Kind kind = request.kind();
    if (session.isInMulti()) {
      return kind == Kind.EXEC && session.hasUncountableTransaction();
    }
    // A slot that moves away sends the same frame unasked, and the two cannot be told apart.
    return kind == Kind.STREAM || (kind == Kind.SUNSUBSCRIBE && isCluster.getAsBoolean());
  }

  /** With no reply there is no telling whether the server accepted a change of state. */
  private void onSilent(Request request, long now) {
    Kind kind = request.kind();
    if (kind == Kind.UNWATCH && request.argumentCount() == 1 && mayAssumeUnwatch()) {
      session.watches().clear(now);
    } else if (request.command().isBlocking()
        || (kind.changesSession() && kind != Kind.CLIENT_REPLY)) {
      stopObserving(UnobservedReason.UNCOUNTABLE, now);
    }
    backlog.recycle(request);
  }

  /** An ACL can refuse it, but not to a user whose window has been released. */
  private boolean mayAssumeUnwatch() {
    return !session.subscriptions().any()
        && session.watches().all().stream().allMatch(window -> window.isUserOf(session.profile()));
  }

  public void stopObserving(UnobservedReason reason, long now) {
    frameless |= reason == UnobservedReason.STREAM || reason == UnobservedReason.PROTOCOL;
    session.stopObserving(reason, now);
    dropUnmatchable();
  }
}
