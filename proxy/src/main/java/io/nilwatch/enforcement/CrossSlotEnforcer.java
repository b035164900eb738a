package io.nilwatch.enforcement;

import io.nilwatch.command.HashSlot;
import io.nilwatch.command.Key;
import io.nilwatch.command.Kind;
import io.nilwatch.command.Request;
import io.nilwatch.guard.Guards;
import io.nilwatch.resp.Header;
import io.nilwatch.rules.Action;
import io.nilwatch.rules.CrossSlot;
import io.nilwatch.rules.Finding.Step;
import io.nilwatch.rules.Rule;
import io.nilwatch.session.Outcome;
import io.nilwatch.session.Window;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The offending command is forwarded like any other, and only its reply is replaced. So a refused
 * key is still watched wherever the server accepts it, and a refused queued command never runs,
 * because its {@code EXEC} is held back and becomes a {@code DISCARD}.
 */
final class CrossSlotEnforcer extends Enforcer {
  private static final Key NOT_KEPT = Key.utf8("(a long key)");

  /** The key that decided the slot of a window or transaction, and the command that named it. */
  private record Claim(String command, Key key, int slot) {
    static Claim of(Request request, int index) {
      Key key = request.key(index);
      Key kept = key.latin1().length() <= Request.SMALL_BYTES ? key : NOT_KEPT;
      return new Claim(request.command().name(), kept, request.keySlot(index));
    }
  }

  /** Whether a mix between two watches, or a watch and a transaction, is refused too. */
  private final boolean strict;

  /** Of the transaction that is being sent. */
  private @Nullable Claim queued;

  /** The digests of the first keys of a {@code WATCH} that the client was told had failed. */
  private Set<Long> refusedWatch = Set.of();

  private int suspectWatches;

  CrossSlotEnforcer(Enforcement enforcement) {
    super(Rule.CROSS_SLOT, enforcement);
    strict = enforcement.shared.policy().action(Rule.CROSS_SLOT) == Action.ENFORCE;
  }

  @Override
  @Nullable Decision onSent(Request request, long now) {
    boolean inMulti = session.backlog().isMultiSent();
    boolean watch = request.kind() == Kind.WATCH;
    queued = inMulti ? queued : null;
    if (inMulti == watch || request.keyCount() == 0) {
      return null;
    }
    Claim earlier = queued;
    int slot = earlier == null ? request.keySlot(0) : earlier.slot;
    int stray = 0;
    while (stray < request.keyCount() && request.keySlot(stray) == slot) {
      stray++;
    }
    queued = inMulti && earlier == null ? Claim.of(request, 0) : earlier;
    if (stray < request.keyCount()) {
      Claim first = earlier == null ? Claim.of(request, 0) : earlier;
      Claim other = Claim.of(request, stray);
      suspectWatches += watch ? 1 : 0;
      return reply -> {
        suspectWatches -= watch ? 1 : 0;
        return refuse(request, reply, first, other, null);
      };
    }
    boolean mixed =
        strict
            && earlier == null
            && (session.backlog().hasWatch() || watchedElsewhere(slot) != null);
    return mixed || suspectWatches > 0 || !refusedWatch.isEmpty()
        ? reply -> judgeByWatches(request, reply, earlier == null)
        : null;
  }

  /** A leak must not lock out one borrower after another, so any watch in the slot will do. */
  private @Nullable Claim watchedElsewhere(int slot) {
    Window live = session.watches().live();
    if (live == null || live.keys().stream().anyMatch(key -> HashSlot.of(key) == slot)) {
      return null;
    }
    return live.keys().stream()
        .filter(key -> !refusedWatch.contains(key.digest(0)))
        .findFirst()
        .map(key -> new Claim("WATCH", key, HashSlot.of(key)))
        .orElse(null);
  }

  private @Nullable String judgeByWatches(Request request, Header reply, boolean first) {
    Claim watched = strict && first ? watchedElsewhere(request.keySlot(0)) : null;
    if (watched != null) {
      return refuse(request, reply, watched, Claim.of(request, 0), CrossSlot.LEAK);
    }
    if (request.kind() == Kind.WATCH && !reply.isError()) {
      refusedWatch = Set.of();
    }
    for (int i = 0; reply.isQueued() && i < request.keyCount(); i++) {
      if (refusedWatch.contains(request.keyDigest(i, 0)) && enforcement.claimTransaction()) {
        enforcement.guards.refuseTransaction(
            "EXECABORT Transaction discarded by nilwatch rule cross-slot: the WATCH of '%s' was refused. %s"
                .formatted(show(request.key(i)), CrossSlot.FIX));
      }
    }
    return null;
  }

  private @Nullable String refuse(
      Request request, Header reply, Claim one, Claim other, @Nullable String innocent) {
    boolean serverRefused = reply.isError("CROSSSLOT");
    if (!serverRefused && (reply.isError() || !(strict || enforcement.server.get().cluster()))) {
      return null;
    }
    if (request.kind() == Kind.WATCH) {
      refusedWatch =
          IntStream.range(0, Math.min(request.keyCount(), 4 * MAX_KEYS))
              .mapToObj(i -> request.keyDigest(i, 0))
              .collect(Collectors.toSet());
    } else if (!serverRefused && !reply.isQueued()) {
      return null;
    } else if (!serverRefused && enforcement.claimTransaction()) {
      enforcement.guards.refuseTransaction(Guards.EARLIER_ERRORS);
    }
    List<Step> example = List.of(Step.of(one.command, one.key), Step.of(other.command, other.key));
    report(other.key, CrossSlot.FIX, innocent, example);
    return "CROSSSLOT nilwatch rule cross-slot: %s and %s. %s"
        .formatted(place(one), place(other), CrossSlot.FIX);
  }

  /** A slot is a checksum of the key, against which a secret could be guessed. */
  private String place(Claim claim) {
    boolean secret = claim.key.equals(NOT_KEPT) || enforcement.shared.keyText().isSecret(claim.key);
    return "'%s' is in %s"
        .formatted(show(claim.key), secret ? "another slot" : "slot " + claim.slot);
  }

  private String show(Key key) {
    return enforcement.shared.keyText().show(key);
  }

  @Override
  public void onRan(Request request, Header reply, long sentAt, long now) {
    if ((request.kind() == Kind.UNWATCH || request.kind() == Kind.RESET) && !reply.isError()) {
      refusedWatch = Set.of();
    }
  }

  @Override
  public void onTransactionEnded(Outcome outcome, @Nullable Window guilty, long sentAt, long now) {
    refusedWatch = Set.of();
  }
}
