package io.nilwatch.guard;

import io.netty.buffer.ByteBuf;
import io.nilwatch.command.Request;
import io.nilwatch.event.Event.Count;
import io.nilwatch.event.EventSink;
import io.nilwatch.note.Note;
import io.nilwatch.resp.Batch;
import io.nilwatch.session.Backlog;
import io.nilwatch.session.Credentials;
import io.nilwatch.session.Outcome;
import io.nilwatch.session.Profile;
import io.nilwatch.session.RecentCommands;
import io.nilwatch.session.Session;
import io.nilwatch.session.SessionListener;
import io.nilwatch.session.UnobservedReason;
import io.nilwatch.session.Watch;
import io.nilwatch.session.Watches;
import io.nilwatch.session.Window;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Decides, for each command of one client, what must happen to its guards first.
 *
 * <p>A decision is taken only when every earlier command has been answered, so it rests on the
 * server's real state. With nothing released, declared or left behind, no command ever waits.
 */
public final class Guards extends SessionListener {

  /** The server's own words for a transaction in which a command was refused. */
  public static final String EARLIER_ERRORS =
      "EXECABORT Transaction discarded because of previous errors.";

  private final Session session;
  private final Watches watches;
  private final Backlog backlog;
  private final Link link;
  private final RecentCommands commands;
  private final EventSink events;
  private final Exchanges exchanges;
  private final Parking parking;
  private final Releaser releaser;
  private final Rewinder rewinder;
  private final Healer healer;
  private final Rescue rescue;
  private final OwedAbort owedAbort = new OwedAbort();

  // What becomes of the open transaction, if it is refused.
  private @Nullable String refusal;
  private boolean asLost;
  private @Nullable Window lostWindow;

  private Guards(
      Session session,
      Link link,
      SidePool pool,
      GuardPolicy policy,
      Rescue rescue,
      RecentCommands commands,
      EventSink events) {
    this.session = session;
    this.watches = session.watches();
    this.backlog = session.backlog();
    this.link = link;
    this.commands = commands;
    this.events = events;
    this.rescue = rescue;
    exchanges = new Exchanges(link, session);
    parking = new Parking(session, link, pool, policy, events, this::resumeAll);
    releaser = new Releaser(session, link, pool, parking, exchanges, policy, events);
    rewinder = new Rewinder(session, link);
    healer =
        new Healer(
            session, link, pool, parking, releaser, rewinder, exchanges, policy, rescue, events);
  }

  public static Guards attach(
      Session session,
      Link link,
      SidePool pool,
      GuardPolicy policy,
      Rescue rescue,
      RecentCommands commands,
      EventSink events) {
    Guards guards = new Guards(session, link, pool, policy, rescue, commands, events);
    session.addListener(guards);
    return guards;
  }

  /** Whether the client's commands must wait for an exchange of the proxy's to finish. */
  public boolean isBusy() {
    return exchanges.isRunning() && !session.isUnobserved();
  }

  /** Whether a guard depends on the proxy seeing the next {@code EXEC}. */
  public boolean isNeeded() {
    return owedAbort.isOwed();
  }

  /**
   * Discards the open transaction at its {@code EXEC}, which must not have gone out. The first
   * error stands.
   */
  public void refuseTransaction(String error) {
    refusal = refusal == null ? error : refusal;
  }

  /** The same with a nil, for a guard that went down with another connection. */
  public void refuseAsLost(@Nullable Window window) {
    asLost = true;
    lostWindow = window;
  }

  /**
   * The error that takes the place of this command's {@code QUEUED}, if its transaction is refused.
   * Redis refuses a transaction in the same two steps, and some clients notice only the first.
   */
  public @Nullable String errorForQueued(Request request) {
    return asLost ? null : refusal != null ? refusal : healer.refusalOnceQueued(request);
  }

  /** For a transaction that has to be refused although its session is no longer observed. */
  public void oweAbort(String why) {
    owedAbort.owe(why);
  }

  /** For a rule that objects to the open transaction only as long as the window guards it. */
  public void abortUnlessHealed(Window window, String error) {
    healer.refuseUnlessHealed(window, error);
  }

  /**
   * How much of a command should arrive before {@link #admit} is asked; 0 if it does not matter.
   */
  public int bytesWantedWhole() {
    return healer.roomInCopy();
  }

  /**
   * {@code FORWARD} is final: the command is then taken to have gone out.
   *
   * @param length how many bytes the command has at {@code offset}, or -1 if some are still to come
   */
  public Admission admit(Request request, ByteBuf bytes, int offset, int length) {
    if (!request.kind().changesSession() && !healer.isCopying()) {
      return Admission.FORWARD;
    }
    Admission admission =
        session.isUnobserved() ? Admission.FORWARD : decide(request, bytes, offset, length);
    if (admission == Admission.FORWARD) {
      admission = healer.addToCopy(request, bytes, offset, length);
    }
    if (admission == Admission.WAIT) {
      return admission;
    }
    healer.onAdmitted();
    String owed = owedAbort.onSent(request);
    if (owed != null) {
      events.emit(Count.GUARD_LOST);
      rewinder.abortUnobserved(owed);
      return Admission.REPLACED;
    }
    return admission;
  }

  private Admission decide(Request request, ByteBuf bytes, int offset, int length) {
    return switch (request.kind()) {
      case WATCH -> admitWatch(request, length);
      case MULTI ->
          healer.isCopying() || healer.isAtOnceAtStake(request.note) || parking.hasParked()
              ? whenAnswered(() -> beforeMulti(request.note))
              : Admission.FORWARD;
      case EXEC ->
          admitExec(request.argumentCount() > 1 ? copyOfExec(bytes, offset, length) : null);
      default ->
          parking.hasParked() && rulesOutResume(request)
              ? whenAnswered(this::resumeAll)
              : Admission.FORWARD;
    };
  }

  private static Batch copyOfExec(ByteBuf bytes, int offset, int length) {
    return length < 0 ? Batch.of("EXEC") : new Batch().addEncoded(bytes, offset, length);
  }

  /** Inside {@code MULTI} a command is only queued, and nothing may be injected. */
  private Admission whenAnswered(Supplier<Admission> outsideMulti) {
    if (!backlog.isEmpty()) {
      return Admission.WAIT;
    }
    return session.isInMulti() ? Admission.FORWARD : outsideMulti.get();
  }

  /** After one of these, a parked window could not be watched again as it was. */
  private boolean rulesOutResume(Request request) {
    Profile profile = session.profile();
    return switch (request.kind()) {
      case SELECT -> request.number(1) != profile.database();
      case AUTH, HELLO -> {
        Credentials next = Profile.credentialsIn(request);
        yield next != null && !next.effectiveUser().equals(profile.credentials().effectiveUser());
      }
      case ASKING, CLIENT_CACHING, READWRITE -> true;
      default -> request.kind().altersReplies();
    };
  }

  /** Parked windows go back before the connection watches so much that this would be dear. */
  private Admission admitWatch(Request watch, int length) {
    Admission admission =
        healer.isAtOnceAtStake(watch.note)
            ? whenAnswered(() -> healer.beforeWatch(watch.note))
            : Admission.FORWARD;
    if (admission != Admission.FORWARD || !parking.hasParked()) {
      return admission;
    }
    boolean fits = length >= 0 && parking.hasRoomFor(watch.argumentCount() - 1, length);
    return fits && !backlog.hasWatch()
        ? Admission.FORWARD
        : whenAnswered(() -> fits ? Admission.FORWARD : resumeAll());
  }

  private Admission beforeMulti(Note multi) {
    Admission admission = healer.beforeMulti(multi);
    return admission == Admission.FORWARD && parking.hasParked() && !healer.isCopying()
        ? resumeAll()
        : admission;
  }

  private Admission resumeAll() {
    return exchanges.holdFor(releaser.resumeParked());
  }

  /**
   * Decides whether the transaction may go to the server.
   *
   * @param conditional the {@code EXEC} if it has arguments. Those may be conditions on any key, so
   *     nothing is healed.
   */
  private Admission admitExec(@Nullable Batch conditional) {
    String spoiled = rewinder.whySpoiled();
    boolean objected = refusal != null || asLost || healer.refusal() != null || spoiled != null;
    if (watches.away().isEmpty() && !objected && !session.isProvoked() && !healer.mayHealLive()) {
      healer.stopCopying();
      return Admission.FORWARD;
    }
    if (!backlog.isEmpty()) {
      return Admission.WAIT;
    }
    Batch copied = healer.stopCopying();
    if (!session.isInMulti()) {
      forgetRefusal();
      return Admission.FORWARD;
    }
    if (asLost) {
      return abortAsLost();
    }
    if (refusal != null) {
      return abort(refusal, null);
    }
    if (spoiled != null) {
      link.reportAbort(spoiled);
      return abort(Rewinder.errorFor(spoiled), conditional);
    }
    if (session.hasFailedTransaction()) {
      // The server would say the same, but a guard must not hang on having read its errors right.
      return watches.away().isEmpty() ? Admission.FORWARD : abort(EARLIER_ERRORS, conditional);
    }
    if (session.isProvoked()) {
      return exchanges.replaceWith(rewinder.abortWithNil(null, conditional));
    }
    if (conditional == null) {
      healer.healAway();
    }
    String unhealed = healer.refusal();
    return unhealed == null ? beforeExec(copied, conditional) : abort(unhealed, conditional);
  }

  private Admission beforeExec(@Nullable Batch copied, @Nullable Batch conditional) {
    Window doomed = oldestAway(Window.State.DOOMED);
    if (doomed != null) {
      return exchanges.replaceWith(rewinder.abortWithNil(doomed, conditional));
    }
    Window lost = oldestAway(Window.State.LOST);
    if (lost != null) {
      link.reportAbort(parking.whyLost());
      return exchanges.replaceWith(rewinder.abortWithNil(lost, conditional));
    }
    if (parking.hasParked()) {
      if (copied == null) {
        throw new IllegalStateException("a transaction got past a parked guard");
      }
      return healer.requeueUnderParked(copied);
    }
    if (parking.hasRedirected()) {
      return exchanges.holdFor(parking.settleRedirected());
    }
    return copied == null || conditional != null ? Admission.FORWARD : healer.healLive(copied);
  }

  private @Nullable Window oldestAway(Window.State state) {
    return watches.away().stream()
        .filter(window -> window.state() == state)
        .findFirst()
        .orElse(null);
  }

  private Admission abort(String error, @Nullable Batch conditional) {
    return exchanges.replaceWith(rewinder.abortWithError(error, conditional));
  }

  private Admission abortAsLost() {
    Window lost = lostWindow;
    if (session.hasFailedTransaction()) {
      return abort(EARLIER_ERRORS, null);
    }
    if (lost != null) {
      watches.condemn(lost, Window.State.LOST);
    }
    link.reportAbort("rule lost-watch found that its WATCH went down with another connection");
    return exchanges.replaceWith(rewinder.abortWithNil(lost, null));
  }

  /** Answers a command outside {@code MULTI} with an error. A stand-in keeps its place in line. */
  public Admission refuse(String error) {
    return exchanges.replaceWith(
        link.inject(Batch.of("PING")).thenRun(() -> link.answer("-" + error + "\r\n")));
  }

  @Override
  public void onWatchAccepted(List<Watch> added, long now) {
    releaser.arm();
  }

  @Override
  public void onWindowEnded(Window window, long now) {
    parking.onWindowEnded(window);
  }

  @Override
  public void onTransactionEnded(Outcome outcome, @Nullable Window guilty, long sentAt, long now) {
    if (outcome == Outcome.COMMITTED) {
      healer.reportHealed(commands);
    }
    Note multi = session.noteOfMulti();
    if (multi.lease() != 0 && (outcome == Outcome.COMMITTED || outcome == Outcome.CONFLICT)) {
      rescue.onExecuted(watches.all(), multi);
    }
    forgetTransaction();
  }

  @Override
  public void onUnobserved(UnobservedReason reason) {
    if (!watches.away().isEmpty() || healer.refusal() != null) {
      owedAbort.onUnobserved(reason);
    }
    if (refusal != null || asLost) {
      owedAbort.owe("it had been refused when the proxy stopped following this connection");
    }
    healer.reportHealed(commands);
    forgetTransaction();
  }

  private void forgetRefusal() {
    refusal = null;
    asLost = false;
    lostWindow = null;
  }

  private void forgetTransaction() {
    forgetRefusal();
    healer.forgetTransaction();
    rewinder.onTransactionEnded();
  }

  @Override
  public void onWindowReleased(Window window) {
    owedAbort.onReleased();
  }
}
