package io.nilwatch.enforcement;

import io.nilwatch.command.Kind;
import io.nilwatch.command.Request;
import io.nilwatch.guard.Admission;
import io.nilwatch.guard.Gate;
import io.nilwatch.guard.Gate.Incoming;
import io.nilwatch.guard.Guards;
import io.nilwatch.history.Recorder;
import io.nilwatch.resp.Header;
import io.nilwatch.retry.LoopFollower;
import io.nilwatch.rules.Action;
import io.nilwatch.rules.Finding;
import io.nilwatch.rules.Rule;
import io.nilwatch.session.Outcome;
import io.nilwatch.session.ServerInfo;
import io.nilwatch.session.Session;
import io.nilwatch.session.SessionListener;
import io.nilwatch.session.UnobservedReason;
import io.nilwatch.session.Window;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The rules that are enforced on one connection. A connection with none has no such gate. */
public final class Enforcement extends SessionListener implements Gate {
  private static final int MAX_REFUSABLE_WRITE = 1024 * 1024;

  final SharedRules shared;
  final Session session;
  final Guards guards;
  final Recorder recorder;
  final Supplier<ServerInfo> server;
  private final List<Enforcer> enforcers = new ArrayList<>();
  private final IdentityHashMap<Request, List<Enforcer.Decision>> suspects =
      new IdentityHashMap<>(2);
  private @Nullable WriteInWindowEnforcer writeInWindow;
  private boolean claimed;

  /** How long the current reply should be kept from the client. */
  long replyDelay;

  private Enforcement(
      SharedRules shared,
      Session session,
      Guards guards,
      Recorder recorder,
      Supplier<ServerInfo> server) {
    this.shared = shared;
    this.session = session;
    this.guards = guards;
    this.recorder = recorder;
    this.server = server;
  }

  public static @Nullable Enforcement attach(
      SharedRules shared,
      Session session,
      Guards guards,
      Recorder recorder,
      Supplier<ServerInfo> server,
      LoopFollower loop) {
    Enforcement all = new Enforcement(shared, session, guards, recorder, server);
    for (Rule rule : Rule.values()) {
      Action action = shared.policy().action(rule);
      boolean byDefault = rule == Rule.CROSS_SLOT && server.get().mayBeCluster();
      if (action == Action.ENFORCE || (action == Action.DEFAULT && byDefault)) {
        all.add(rule, loop);
      }
    }
    if (all.enforcers.isEmpty()) {
      return null;
    }
    session.addListener(all);
    all.enforcers.forEach(session::addListener);
    return all;
  }

  private void add(Rule rule, LoopFollower loop) {
    switch (rule) {
      case CROSS_SLOT -> enforcers.add(new CrossSlotEnforcer(this));
      case RETRY_WITHOUT_WATCH -> enforcers.add(new RetryWithoutWatchEnforcer(this));
      case WRITE_IN_WINDOW -> {
        writeInWindow = new WriteInWindowEnforcer(this);
        enforcers.add(writeInWindow);
      }
      case WATCH_INSIDE_MULTI -> enforcers.add(new MultiEnforcers.WatchInside(this));
      case FAILED_WATCH -> enforcers.add(new MultiEnforcers.AfterFailedWatch(this));
      case ABANDONED_MULTI -> enforcers.add(new MultiEnforcers.Abandoned(this));
      case LOST_WATCH -> enforcers.add(new LostWatchEnforcer(this));
      case RETRY_STORM -> enforcers.add(new RetryStormEnforcer(this, loop));
      default -> {} // The guards release a lingering watch.
    }
  }

  private boolean isOn() {
    return !session.isUnobserved() && !server.get().isTooOld();
  }

  private boolean mayRefuseWrite() {
    return writeInWindow != null
        && session.backlog().isWatchSent()
        && !session.backlog().isMultiSent()
        && isOn();
  }

  @Override
  public int bytesWantedWhole() {
    return mayRefuseWrite() ? MAX_REFUSABLE_WRITE : 0;
  }

  @Override
  public Admission admit(Incoming command, long now) {
    Request request = command.request();
    if (request.kind() == Kind.EXEC) {
      if (session.backlog().isEmpty()) {
        suspects.clear(); // Any that are left had their replies turned off.
      }
      return suspects.isEmpty() ? Admission.FORWARD : Admission.WAIT;
    }
    return writeInWindow != null && request.command().isMeantToChange() && mayRefuseWrite()
        ? writeInWindow.admit(request, now)
        : Admission.FORWARD;
  }

  /** A whole command has been forwarded or replaced. The backlog does not have it yet. */
  public void onSent(Request request, long now) {
    Kind kind = request.kind();
    for (int i = 0; i < enforcers.size(); i++) {
      if (kind == Kind.PLAIN && !session.backlog().isMultiSent()) {
        enforcers.get(i).onPlainSent(request);
        continue;
      }
      Enforcer.Decision decision = isOn() ? enforcers.get(i).onSent(request, now) : null;
      if (decision != null && kind != Kind.EXEC && kind != Kind.EMPTY) {
        suspects.computeIfAbsent(request, any -> new ArrayList<>(1)).add(decision);
      }
    }
  }

  /** Before the session sees the reply. Gives the error that takes its place, if any. */
  public @Nullable String onReply(Request request, Header reply) {
    List<Enforcer.Decision> decisions = suspects.isEmpty() ? null : suspects.remove(request);
    String first = null;
    for (int i = 0; decisions != null && i < decisions.size(); i++) {
      String error = decisions.get(i).decide(reply);
      first = first == null ? error : first;
    }
    return first;
  }

  /** For how many nanoseconds the replies just seen should be kept from the client. Told once. */
  public long takeReplyDelay() {
    long delay = replyDelay;
    replyDelay = 0;
    return delay;
  }

  /** True for the first rule to refuse the open transaction, which chooses the client's reply. */
  boolean claimTransaction() {
    boolean first = !claimed;
    claimed = true;
    return first;
  }

  void report(Finding finding) {
    recorder.onRefused();
    shared.events().emit(finding);
  }

  @Override
  public void onTransactionEnded(Outcome outcome, @Nullable Window guilty, long sentAt, long now) {
    claimed = false;
  }

  @Override
  public void onUnobserved(UnobservedReason reason) {
    suspects.clear();
  }
}
