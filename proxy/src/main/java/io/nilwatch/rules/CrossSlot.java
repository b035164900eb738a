package io.nilwatch.rules;

import io.nilwatch.command.HashSlot;
import io.nilwatch.command.Key;
import io.nilwatch.command.Kind;
import io.nilwatch.command.Request;
import io.nilwatch.guard.Guards;
import io.nilwatch.resp.Header;
import io.nilwatch.rules.Finding.Step;
import io.nilwatch.session.Budget;
import io.nilwatch.session.Outcome;
import io.nilwatch.session.Window;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * All keys that a transaction watches or touches belong in one hash slot.
 *
 * <p>The offending command is forwarded like any other, and only its reply is replaced. So a
 * refused key is still watched wherever the server accepts it, and a refused queued command never
 * runs, because its {@code EXEC} is held back and becomes a {@code DISCARD}.
 */
final class CrossSlot extends RuleCheck
    implements Hook.Sent,
        Hook.ReplyWhenAlert,
        Hook.RanWhenAlert,
        Hook.WindowReleased,
        Hook.WindowEndedWhenAlert,
        Hook.TransactionEndedWhenAlert {
  private static final String FIX = "Give the keys one hash tag, as in {user:1}:a and {user:1}:b.";
  private static final String LEAK =
      "The earlier WATCH may be another caller's leak, and no part of this transaction.";
  private static final int NO_SLOT = -1;
  private static final int SEVERAL_SLOTS = -2;

  /** The key that decided the slot of a window or transaction, and the command that named it. */
  private record Claim(String command, Key key, int slot) {}

  private int slotOfSentKeys = NO_SLOT;
  private @Nullable Claim watched;
  private @Nullable Claim queued;
  private Set<Key> refusedWatch = Set.of();

  CrossSlot(RuleContext context) {
    super(Rule.CROSS_SLOT, context);
  }

  private boolean isOn() {
    return action != Action.DEFAULT || context.server.get().mayBeCluster();
  }

  @Override
  boolean hearsOf(Kind kind) {
    return kind == Kind.WATCH || kind == Kind.MULTI;
  }

  @Override
  boolean isEnforced() {
    return action != Action.REPORT && isOn();
  }

  /** Looks ahead of the replies, so that only a suspect {@code EXEC} has to wait for them. */
  @Override
  public void onSent(Request request) {
    if (isOn()) {
      setAlert(true);
    }
    Kind kind = request.kind();
    boolean inMulti = session.backlog().isMultiSent();
    if (Rules.endsWork(kind, inMulti)) {
      slotOfSentKeys = NO_SLOT;
    } else if ((inMulti || kind == Kind.WATCH) && isEnforced()) {
      for (int i = 0; i < request.keyCount(); i++) {
        int slot = request.keySlot(i);
        slotOfSentKeys = slotOfSentKeys == NO_SLOT || slotOfSentKeys == slot ? slot : SEVERAL_SLOTS;
      }
      context.suspectsExec |= slotOfSentKeys == SEVERAL_SLOTS;
    }
  }

  @Override
  public @Nullable String onReply(Request request, Header reply) {
    boolean inMulti = session.isInMulti();
    if (inMulti == (request.kind() == Kind.WATCH) || request.keyCount() == 0 || !isOn()) {
      return null;
    }
    boolean serverRefused = reply.isError("CROSSSLOT");
    if (!serverRefused
        && (reply.isError() || (action == Action.DEFAULT && !context.server.get().cluster()))) {
      return null;
    }
    return inMulti ? onCommand(request, serverRefused) : onWatch(request, serverRefused);
  }

  private @Nullable String onWatch(Request request, boolean serverRefused) {
    Claim first = claim(request, 0);
    Claim stray = strayFrom(first, request);
    String refusal = null;
    if (stray != null) {
      refusal = onViolation(first, stray, null, serverRefused || mayRefuse());
    } else if (watched != null && watched.slot != first.slot) {
      refusal = onViolation(watched, first, LEAK, action == Action.ENFORCE && mayRefuse());
    }
    if (refusal != null) {
      refusedWatch = Set.copyOf(request.keys());
      remember(Budget.costOf(refusedWatch));
    } else if (!serverRefused) {
      refusedWatch = Set.of();
      watched = held(first);
    }
    return refusal;
  }

  private @Nullable String onCommand(Request request, boolean serverRefused) {
    if (!refusedWatch.isEmpty() && !context.refused && mayRefuse()) {
      request.keys().stream().filter(refusedWatch::contains).findFirst().ifPresent(this::refuseUse);
    }
    Claim first = queued == null ? claim(request, 0) : queued;
    Claim stray = strayFrom(first, request);
    String refusal = null;
    if (stray != null) {
      refusal = onViolation(first, stray, null, serverRefused || mayRefuse());
    } else if (queued == null && watched != null && watched.slot != first.slot) {
      refusal = onViolation(watched, first, LEAK, action == Action.ENFORCE && mayRefuse());
    }
    if (refusal == null) {
      queued = queued == null ? held(first) : queued;
    } else if (!serverRefused) {
      context.abortExec(Guards.EARLIER_ERRORS);
    }
    return refusal;
  }

  private void refuseUse(Key key) {
    context.abortExec(
        "EXECABORT Transaction discarded by nilwatch rule cross-slot: the WATCH of '%s' was refused. %s"
            .formatted(show(key), FIX));
  }

  private boolean mayRefuse() {
    return action != Action.REPORT && context.canStopExec();
  }

  private @Nullable String onViolation(
      Claim one, Claim other, @Nullable String innocent, boolean refusable) {
    boolean refused = refusable && action != Action.REPORT;
    Step first = Step.of(one.command, one.key);
    report(other.key, FIX, innocent, refused, first, Step.of(other.command, other.key));
    if (!refused) {
      return null;
    }
    // The window may be a leak, which must not lock out one borrower after another.
    watched = null;
    return "CROSSSLOT nilwatch rule cross-slot: %s and %s. %s"
        .formatted(place(one), place(other), FIX);
  }

  /** A slot is a checksum of the key, against which a secret could be guessed. */
  private String place(Claim claim) {
    boolean secret =
        claim.key.equals(RuleContext.NOT_KEPT) || context.shared.keyText.isSecret(claim.key);
    return "'%s' is in %s"
        .formatted(show(claim.key), secret ? "another slot" : "slot " + claim.slot);
  }

  private String show(Key key) {
    return context.shared.keyText.show(key);
  }

  private static @Nullable Claim strayFrom(Claim claim, Request request) {
    for (int i = 0; i < request.keyCount(); i++) {
      if (request.keySlot(i) != claim.slot) {
        return claim(request, i);
      }
    }
    return null;
  }

  private Claim held(Claim claim) {
    return watchOn(claim.key) != null || context.mayHold(claim.key)
        ? claim
        : new Claim(claim.command, RuleContext.NOT_KEPT, claim.slot);
  }

  private static Claim claim(Request request, int index) {
    Key key = request.key(index);
    return new Claim(request.command().name(), key, HashSlot.of(key));
  }

  @Override
  public void onRan(Request request, Header reply) {
    if ((request.kind() == Kind.UNWATCH || request.kind() == Kind.RESET) && !reply.isError()) {
      refusedWatch = Set.of();
    }
  }

  @Override
  public void onWindowReleased(Window window) {
    watched = null;
  }

  @Override
  public void onWindowEnded(Window window) {
    if (session.watches().live() == null) {
      watched = null;
    }
  }

  @Override
  public void onTransactionEnded(Outcome outcome) {
    queued = null;
    refusedWatch = Set.of();
  }

  /** The client was told that the {@code WATCH} failed, as Redis would have told it. */
  @Override
  void forget() {
    refusedWatch = Set.of();
  }
}
