package io.nilwatch.rules;

import io.netty.buffer.ByteBuf;
import io.nilwatch.command.Kind;
import io.nilwatch.command.Request;
import io.nilwatch.guard.Admission;
import io.nilwatch.guard.Gate;
import io.nilwatch.guard.Guards;
import io.nilwatch.guard.Link;
import io.nilwatch.resp.Header;
import io.nilwatch.session.Backlog;
import io.nilwatch.session.Outcome;
import io.nilwatch.session.ServerInfo;
import io.nilwatch.session.Session;
import io.nilwatch.session.SessionListener;
import io.nilwatch.session.UnobservedReason;
import io.nilwatch.session.Watch;
import io.nilwatch.session.WatchIndex;
import io.nilwatch.session.Window;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** All the rules of one connection, as the engine sees them. Plain traffic reaches none of them. */
public final class Rules extends SessionListener implements Gate {
  private static final int MAX_REFUSABLE_WRITE = 1024 * 1024;

  private final RuleContext context;
  private final Session session;
  private final Backlog backlog;
  private final boolean refusesWrites;
  private final RuleCheck[] checks;
  private final Subscribers.ByHook hooks;

  private Rules(RuleContext context) {
    this.context = context;
    session = context.session;
    backlog = session.backlog();
    refusesWrites = context.shared.policy.action(Rule.WRITE_IN_WINDOW) == Action.ENFORCE;
    checks =
        new RuleCheck[] {
          new LingeringWatch(context),
          new CrossSlot(context),
          new AbandonedMulti(context),
          new WatchInsideMulti(context),
          new FailedWatch(context),
          new WriteInWindow(context),
          new RetryWithoutWatch(context),
          new LostWatch(context),
          new ReadBeforeWatch(context),
          new WrongKey(context),
          new BrokenMulti(context),
          new FailedCommand(context),
          new ReadInsideMulti(context),
          new RetryStorm(context),
          new FalseConflict(context),
          new AtomicAlternative(context)
        };
    hooks = context.shared.subscribersAmong(checks);
  }

  public static Rules attach(
      SharedRuleState shared,
      Session session,
      Link link,
      Guards guards,
      Supplier<ServerInfo> server,
      WatchIndex index) {
    Rules rules = new Rules(new RuleContext(shared, session, link, guards, server, index));
    session.addListener(rules);
    return rules;
  }

  @Override
  public int bytesWantedWhole() {
    return mayRefuseWrite() ? MAX_REFUSABLE_WRITE : 0;
  }

  private boolean mayRefuseWrite() {
    return refusesWrites
        && backlog.isWatchSent()
        && !backlog.isMultiSent()
        && !session.isUnobserved();
  }

  /** Only a command that an enforced rule suspects has to wait. */
  @Override
  public Admission admit(Incoming command, long now) {
    if (session.isUnobserved()) {
      return Admission.FORWARD;
    }
    Request request = command.request();
    context.holding = true;
    if (request.kind() == Kind.EXEC) {
      return admitExec();
    }
    if (mayRefuseWrite() && request.command().writes()) {
      context.now = now;
      for (int due = hooks.admitWrite.due(context); due != 0; due = rest(due)) {
        RuleCheck check = first(due);
        Admission admission =
            check.isEnforced()
                ? hooks.admitWrite.hookOf(check).admitWrite(request)
                : Admission.FORWARD;
        if (admission != Admission.FORWARD) {
          return admission;
        }
      }
    }
    return Admission.FORWARD;
  }

  private Admission admitExec() {
    return context.suspectsExec && !backlog.isEmpty() ? Admission.WAIT : Admission.FORWARD;
  }

  /**
   * A whole command has been forwarded or replaced. The backlog does not have it yet.
   *
   * @param length how many bytes it has at {@code offset}, or -1 if it was streamed
   */
  public void onSent(Request request, ByteBuf bytes, int offset, int length, long now) {
    context.holding = false;
    Kind kind = request.kind();
    boolean inMulti = backlog.isMultiSent();
    if (kind == Kind.PLAIN && !inMulti) {
      context.reads.onSent(request, now);
      if (request.command().writes()) {
        context.write.onSent(request, now);
      }
    } else {
      context.now = now;
      if (kind == Kind.SELECT) {
        context.shared.databaseReads.onDatabaseSelected(request.number(1), now);
      } else if (kind == Kind.PLAIN && request.command().writes() && !session.isInMulti()) {
        // Its MULTI has been refused, or still can be.
        context.write.onSentBehindMulti(request, now);
      }
      if (kind == Kind.MULTI && !inMulti) {
        context.multiSentAt = now;
        context.queued.onMultiSent();
      } else if (kind == Kind.PLAIN) {
        context.queued.onSent(bytes, offset, length);
      }
      each(hooks.sent, hooks.sent.due(context, kind), Hook.Sent::onSent, request);
      if (endsWork(kind, inMulti)) {
        context.suspectsExec = false;
        context.reads.clear();
      }
    }
    if (context.samplesOpen > 0) {
      each(hooks.bytes, (check, sent) -> check.onSentBytes(sent, bytes, offset, length), request);
    }
  }

  /** Shows every byte that the server sends, each piece before the scanner's verdict on it. */
  public void onReplyBytes(ByteBuf bytes, int from, int to, boolean endsReply) {
    if (context.samplesOpen > 0) {
      each(
          hooks.bytes,
          (check, piece) -> check.onReplyBytes(piece, from, to - from, endsReply),
          bytes);
    }
  }

  /** Whether the client means this command to end its watches and its transaction. */
  static boolean endsWork(Kind kind, boolean inMulti) {
    return kind == Kind.RESET
        || (inMulti ? kind == Kind.EXEC || kind == Kind.DISCARD : kind == Kind.UNWATCH);
  }

  /** Called before the session sees the reply. Gives the error that takes its place, if any. */
  public @Nullable String onReply(Request request, Header reply, long now) {
    boolean inMulti = session.isInMulti();
    Kind kind = request.kind();
    boolean followed = inMulti ? kind != Kind.INJECTED : kind == Kind.WATCH || kind == Kind.MULTI;
    if (reply.isError() && (followed || kind == Kind.EXEC || kind == Kind.DISCARD)) {
      context.now = now;
      each(hooks.refused, (check, error) -> check.onRefused(request, error), reply);
    }
    if (!followed) {
      return null;
    }
    context.now = now;
    String refusal = null;
    for (int due = hooks.reply.due(context, kind); due != 0; due = rest(due)) {
      RuleCheck check = first(due);
      try {
        String error = hooks.reply.hookOf(check).onReply(request, reply);
        refusal = refusal == null ? error : refusal;
      } catch (RuntimeException bug) {
        check.onBug(bug);
      }
    }
    if (inMulti && reply.isQueued()) {
      context.queued.add(request, context);
      each(hooks.queued, Hook.Queued::onQueued, request);
    }
    return refusal;
  }

  /** The result of a queued command, in the reply to {@code EXEC}, is an error. */
  public void onFailedInCommit(Request request, Header error, long now) {
    context.now = now;
    each(hooks.failedInCommit, (check, it) -> check.onFailedInCommit(request, it), error);
  }

  /** For how many nanoseconds the replies just seen should be kept from the client. Told once. */
  public long takeReplyDelay() {
    long delay = context.replyDelay;
    context.replyDelay = 0;
    return delay;
  }

  @Override
  public void onRan(Request request, Header reply, long sentAt, long now) {
    context.overwrites.onRan(request, reply, sentAt, now);
    boolean notable =
        request.command().writes() || request.hasHiddenKeys() || context.samplesOpen > 0;
    if (request.kind() == Kind.PLAIN && (!notable || session.watches().isEmpty())) {
      return;
    }
    context.now = now;
    if (request.kind() == Kind.MULTI && session.isInMulti()) {
      onMultiAccepted();
    } else if (request.command().writes() && !reply.isError()) {
      each(hooks.wroteInWindow, Hook.WroteInWindow::onWroteInWindow, request);
    }
    for (int due = hooks.ran.due(context, request.kind()); due != 0; due = rest(due)) {
      RuleCheck check = first(due);
      try {
        hooks.ran.hookOf(check).onRan(request, reply);
      } catch (RuntimeException bug) {
        check.onBug(bug);
      }
    }
  }

  private void onMultiAccepted() {
    context.queued.onMulti();
    Window live = session.watches().live();
    if (live != null) {
      each(hooks.guardedMulti, Hook.GuardedMulti::onGuardedMulti, live);
    }
  }

  @Override
  public void onWatchSent(List<Watch> watches) {
    // Not left to a rule, which may be switched off before these watches end.
    for (int i = 0; i < Math.min(watches.size(), RuleCheck.MAX_KEYS); i++) {
      context.index.own(watches.get(i), context.watchOwner);
      context.shared.watchedKeys.onWatchSent(watches.get(i));
    }
    each(hooks.watchSent, Hook.WatchSent::onWatchSent, watches);
  }

  @Override
  public void onWatchEnded(Watch watch) {
    context.index.disown(watch);
    each(hooks.watchEnded, Hook.WatchEnded::onWatchEnded, watch);
  }

  @Override
  public void onWindowLingers(Window window) {
    each(hooks.windowLingers, Hook.WindowLingers::onWindowLingers, window);
  }

  @Override
  public void onWindowReleased(Window window) {
    each(hooks.windowReleased, Hook.WindowReleased::onWindowReleased, window);
  }

  @Override
  public void onWindowEnded(Window window, long now) {
    context.now = now;
    each(hooks.windowEnded, Hook.WindowEnded::onWindowEnded, window);
  }

  @Override
  public void onTransactionEnded(Outcome outcome, @Nullable Window guilty, long sentAt, long now) {
    context.now = now;
    context.refused = false;
    context.execSentAt = sentAt;
    context.queued.onEnding();
    each(hooks.transactionEnded, Hook.TransactionEnded::onTransactionEnded, outcome);
    context.overwrites.onTransactionEnded(outcome);
    context.queued.onEnded();
    context.write.forgetUpTo(sentAt);
  }

  @Override
  public void onClosed() {
    for (RuleCheck check : checks) {
      context.shared.memory.release(check);
    }
  }

  @Override
  public void onUnobserved(UnobservedReason reason) {
    context.running = 0;
  }

  private <H, T> void each(Subscribers<H> hook, BiConsumer<H, T> event, T subject) {
    each(hook, hook.due(context), event, subject);
  }

  private <H, T> void each(Subscribers<H> hook, int all, BiConsumer<H, T> event, T subject) {
    for (int due = all; due != 0; due = rest(due)) {
      RuleCheck check = first(due);
      try {
        event.accept(hook.hookOf(check), subject);
      } catch (RuntimeException bug) {
        check.onBug(bug);
      }
    }
  }

  private RuleCheck first(int due) {
    return checks[Integer.numberOfTrailingZeros(due)];
  }

  private static int rest(int due) {
    return due & (due - 1);
  }
}
