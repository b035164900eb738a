package io.nilwatch.rules;

import io.nilwatch.command.HashSlot;
import io.nilwatch.command.Key;
import io.nilwatch.command.KeyText;
import io.nilwatch.command.Kind;
import io.nilwatch.command.Request;
import io.nilwatch.resp.Header;
import io.nilwatch.rules.Finding.Step;
import io.nilwatch.session.Outcome;
import io.nilwatch.session.ServerInfo;
import io.nilwatch.session.Session;
import io.nilwatch.session.SessionListener;
import io.nilwatch.session.Window;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * All keys that a transaction watches or touches belong in one hash slot.
 *
 * <p>The offending command is forwarded like any other, and only its reply is replaced. So a
 * refused key is still watched wherever the server accepts it, and a refused queued command never
 * runs, because its {@code EXEC} is held back and becomes a {@code DISCARD}.
 */
public final class CrossSlot implements SessionListener {
  private static final String FIX = "Give the keys one hash tag, as in {user:1}:a and {user:1}:b.";
  private static final int NO_SLOT = -1;
  private static final int SEVERAL_SLOTS = -2;

  /** The key that decided the slot of a window or transaction, and the command that named it. */
  private record Claim(String command, Key key, int slot) {}

  private final Session session;
  private final Action action;
  private final Supplier<ServerInfo> server;
  private final KeyText keyText;
  private final RuleEvents events;

  private int slotOfSentKeys = NO_SLOT;
  private @Nullable Claim watched;
  private @Nullable Claim queued;
  private Set<Key> refusedWatch = Set.of();
  private @Nullable String execRefusal;

  public CrossSlot(
      Session session,
      Action action,
      Supplier<ServerInfo> server,
      KeyText keyText,
      RuleEvents events) {
    this.session = session;
    this.action = action;
    this.server = server;
    this.keyText = keyText;
    this.events = events;
  }

  private boolean isOn() {
    return action == Action.DEFAULT ? server.get().mayBeCluster() : action != Action.IGNORE;
  }

  /** Looks ahead of the replies, so that only a suspect {@code EXEC} has to wait for them. */
  public void onSent(Request request) {
    Kind kind = request.kind();
    boolean inMulti = session.backlog().isMultiSent();
    if (kind == Kind.RESET
        || (inMulti ? kind == Kind.EXEC || kind == Kind.DISCARD : kind == Kind.UNWATCH)) {
      slotOfSentKeys = NO_SLOT;
    } else if ((inMulti || kind == Kind.WATCH) && action != Action.REPORT && isOn()) {
      for (int i = 0; i < request.keyCount(); i++) {
        int slot = request.keySlot(i);
        slotOfSentKeys = slotOfSentKeys == NO_SLOT || slotOfSentKeys == slot ? slot : SEVERAL_SLOTS;
      }
    }
  }

  public boolean mayRefuseExec() {
    return slotOfSentKeys == SEVERAL_SLOTS || execRefusal != null;
  }

  /** The error for the open transaction's {@code EXEC}, once every earlier reply is in. */
  public @Nullable String execRefusal() {
    return execRefusal;
  }

  /** Called before the session sees the reply. Gives the error that takes its place, if any. */
  public @Nullable String onReply(Request request, Header reply) {
    boolean inMulti = session.isInMulti();
    if (inMulti == (request.kind() == Kind.WATCH) || request.keyCount() == 0 || !isOn()) {
      return null;
    }
    boolean serverRefused = reply.isError("CROSSSLOT");
    if (!serverRefused
        && (reply.isError() || (action == Action.DEFAULT && !server.get().cluster()))) {
      return null;
    }
    return inMulti ? onQueued(request, serverRefused) : onWatch(request, serverRefused);
  }

  private @Nullable String onWatch(Request request, boolean serverRefused) {
    Claim first = claim(request, 0);
    Claim stray = strayFrom(first, request);
    String refusal = null;
    if (stray != null) {
      refusal = onViolation(first, stray, serverRefused || mayRefuse());
    } else if (watched != null && watched.slot != first.slot) {
      refusal = onViolation(watched, first, action == Action.ENFORCE && mayRefuse());
    }
    if (refusal != null) {
      refusedWatch = Set.copyOf(request.keys());
    } else if (!serverRefused) {
      refusedWatch = Set.of();
      watched = first;
    }
    return refusal;
  }

  private @Nullable String onQueued(Request request, boolean serverRefused) {
    if (!refusedWatch.isEmpty() && execRefusal == null && mayRefuse()) {
      request.keys().stream().filter(refusedWatch::contains).findFirst().ifPresent(this::refuseUse);
    }
    Claim first = queued == null ? claim(request, 0) : queued;
    Claim stray = strayFrom(first, request);
    String refusal = null;
    if (stray != null) {
      refusal = onViolation(first, stray, serverRefused || mayRefuse());
    } else if (queued == null && watched != null && watched.slot != first.slot) {
      refusal = onViolation(watched, first, action == Action.ENFORCE && mayRefuse());
    }
    if (refusal == null) {
      queued = first;
    } else if (!serverRefused) {
      execRefusal = "EXECABORT Transaction discarded because of previous errors.";
    }
    return refusal;
  }

  private void refuseUse(Key key) {
    execRefusal =
        "EXECABORT Transaction discarded by nilwatch rule cross-slot: the WATCH of '%s' was refused. %s"
            .formatted(keyText.show(key), FIX);
  }

  /** A refusal is only true while the {@code EXEC} behind it can still be stopped. */
  private boolean mayRefuse() {
    boolean tooLate = session.isInMulti() && session.backlog().endsInExec();
    return action != Action.REPORT && !tooLate && !server.get().isTooOld();
  }

  private @Nullable String onViolation(Claim one, Claim other, boolean refusable) {
    boolean refused = refusable && action != Action.REPORT;
    List<Step> example =
        List.of(
            new Step(one.command, List.of(one.key)), new Step(other.command, List.of(other.key)));
    events.onFinding(
        new Finding(Rule.CROSS_SLOT, other.key, session.profile().client(), example, FIX, refused));
    if (!refused) {
      return null;
    }
    // The window may be a leak, which must not lock out one borrower after another.
    watched = null;
    return "CROSSSLOT nilwatch rule cross-slot: '%s' is in slot %s and '%s' is in slot %s. %s"
        .formatted(keyText.show(one.key), one.slot, keyText.show(other.key), other.slot, FIX);
  }

  private static @Nullable Claim strayFrom(Claim claim, Request request) {
    for (int i = 0; i < request.keyCount(); i++) {
      if (request.keySlot(i) != claim.slot) {
        return claim(request, i);
      }
    }
    return null;
  }

  private static Claim claim(Request request, int index) {
    Key key = request.key(index);
    return new Claim(request.command().name(), key, HashSlot.of(key));
  }

  @Override
  public void onRan(Request request, Header reply, long sentAt, long now) {
    if ((request.kind() == Kind.UNWATCH || request.kind() == Kind.RESET) && !reply.isError()) {
      refusedWatch = Set.of();
    }
  }

  @Override
  public void onWindowReleased(Window window) {
    watched = null;
  }

  @Override
  public void onWindowEnded(Window window, long now) {
    if (session.watches().live() == null) {
      watched = null;
    }
  }

  @Override
  public void onTransactionEnded(Outcome outcome, @Nullable Window guilty, long sentAt, long now) {
    queued = null;
    refusedWatch = Set.of();
    execRefusal = null;
  }
}
