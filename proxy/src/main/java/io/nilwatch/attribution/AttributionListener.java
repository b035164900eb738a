package io.nilwatch.attribution;

import io.nilwatch.command.Fields;
import io.nilwatch.command.Kind;
import io.nilwatch.command.Request;
import io.nilwatch.event.Advice;
import io.nilwatch.event.Cause;
import io.nilwatch.event.Conflict;
import io.nilwatch.event.Event;
import io.nilwatch.event.LoopAttempt;
import io.nilwatch.event.Withdrawal.Way;
import io.nilwatch.guard.Link;
import io.nilwatch.note.Note;
import io.nilwatch.note.Sameness;
import io.nilwatch.note.Site;
import io.nilwatch.resp.Header;
import io.nilwatch.retry.LoopFollower;
import io.nilwatch.session.BriefCommand;
import io.nilwatch.session.Client;
import io.nilwatch.session.CommandListener;
import io.nilwatch.session.Credentials;
import io.nilwatch.session.Outcome;
import io.nilwatch.session.RecentCommands;
import io.nilwatch.session.RecentCommands.Opener;
import io.nilwatch.session.Session;
import io.nilwatch.session.Watch;
import io.nilwatch.session.Window;
import io.nilwatch.tracking.CommittedWatches;
import io.nilwatch.tracking.Evidence;
import io.nilwatch.tracking.FieldUse;
import io.nilwatch.tracking.TrackingNeeds;
import io.nilwatch.tracking.TransactionNotes;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Turns one connection's events into commits and explained conflicts. No fault here may reach the
 * connection.
 */
final class AttributionListener extends CommandListener {

  /** What the connection had sent when a transaction got nil. */
  private record Sent(Map<Long, Opener> openers, List<BriefCommand> transaction) {
    Advice advise(List<Watch> window, Client client) {
      Opener opener = openers.getOrDefault(window.get(0).origin(), new Opener(client, List.of()));
      return new Advice(window.get(0).key(), opener, transaction, window.get(0).note().site());
    }
  }

  /** Whose transaction got nil, and at which line. */
  private record Loser(Note note, @Nullable Site site) {
    /** With no trace, a thread's next piece of work shows only in its lease and its keys. */
    boolean hasInherited(Watch watch, boolean bystander) {
      return switch (watch.note().compareRequest(note)) {
        case SAME -> false;
        case DIFFERENT -> true;
        case UNKNOWN -> bystander && watch.note().isOfOtherLease(note);
      };
    }

    /** Then there is no doubt to advise on: the watch is this code's own, or a finding. */
    boolean knowsWhose(Watch watch) {
      return (watch.note().lease() != 0 && note.lease() != 0) || watch.note().seemsOfSameWork(note);
    }
  }

  private final CommittedWatches committed = new CommittedWatches();
  private final Attribution attribution;
  private final Session session;
  private final EvidenceCollector collector;
  private final EchoedTraceparent echoed;
  private final TransactionNotes notes;
  private final LoopFollower loop;
  private final RecentCommands commands;

  /** What is ending the windows, unless that is a commit or a nil. */
  private Way way = Way.UNWATCH;

  /** After a fault no evidence can be trusted, so all that is left is to let go of what is held. */
  private boolean broken;

  AttributionListener(
      Attribution attribution,
      Session session,
      Link link,
      EchoedTraceparent echoed,
      TransactionNotes notes,
      LoopFollower loop,
      RecentCommands commands) {
    this.attribution = attribution;
    this.session = session;
    this.collector = new EvidenceCollector(attribution, session, link);
    this.echoed = echoed;
    this.notes = notes;
    this.loop = loop;
    this.commands = commands;
  }

  @Override
  public void onWatchSent(List<Watch> watches) {
    if (broken) {
      return;
    }
    try {
      collector.onWatchSent(watches);
    } catch (RuntimeException bug) {
      onBug(bug);
    }
  }

  @Override
  public void onWatchAccepted(List<Watch> added, long now) {
    if (broken) {
      return;
    }
    try {
      collector.onWatchAccepted(added, now);

    } catch (RuntimeException bug) {
      onBug(bug);
    }
  }

  @Override
  public void onWatchEnded(Watch watch) {
    try {
      if (watch.evidence instanceof Evidence evidence && !watch.lingered()) {
        Evidence.Write write = evidence.likelyWrite();
        if (write != null && !evidence.isOwn(write)) {
          loop.onKeyChanged();
        }
      }
      collector.onWatchEnded(watch);
    } catch (RuntimeException bug) {
      onBug(bug);
    }
  }

  @Override
  public void onWindowEnded(Window window, long now) {
    if (broken) {
      return;
    }
    try {
      attribution.events.onWindowClosed(session.watches().timeBetween(window.openedAt(), now));
      if (session.watches().isEmpty()) {
        loop.onWithdrawn(session.isUnobserved() ? Way.DISCONNECT : way, now);
        way = Way.UNWATCH;
        notes.onWatchesEnded();
      }
    } catch (RuntimeException bug) {
      onBug(bug);
    }
  }

  @Override
  public void onClosed() {
    try {
      loop.onClosed();
    } catch (RuntimeException bug) {
      onBug(bug);
    }
  }

  @Override
  public void onRan(Request request, Header reply, long sentAt, long now) {
    if (broken) {
      return;
    }
    try {
      Kind kind = request.kind();
      if (kind == Kind.ECHO) {
        echoed.onEcho(request, now);
      } else if ((kind == Kind.AUTH || kind == Kind.HELLO) && !reply.isError()) {
        attribution.expect(session.profile().credentials());
      } else if (kind == Kind.WATCH && !reply.isError()) {
        notes.onWatch(request.note);
        loop.onWatch(request, echoed.forWatch(session.watches(), now));
      } else if (kind == Kind.MULTI && !reply.isError()) {
        notes.onMulti();
        loop.onMulti(request.note, sentAt);
      } else {
        if (kind == Kind.PLAIN && request.keyCount() > 0) {
          loop.onKeyCommand();
        }
        FieldUse.note(request, session.watches(), false);
        attribution.openEvidence.onRan(
            request, reply, session.profile(), committed, notes.siteOf(request), sentAt, now);
      }
    } catch (RuntimeException bug) {
      onBug(bug);
    }
  }

  @Override
  public void onQueued(Request request) {
    notes.onQueued(request.note);
    try {
      FieldUse.note(request, session.watches(), true);
    } catch (RuntimeException bug) {
      onBug(bug);
    }
  }

  @Override
  public void onWindowReleased(Window window) {
    FieldUse.onUnseen(window);
  }

  @Override
  public void onTransactionEnded(Outcome outcome, @Nullable Window guilty, long sentAt, long now) {
    if (broken) {
      return;
    }
    try {
      committed.onTransactionEnded(outcome, session.watches().live(), sentAt);
      echoed.onTransactionEnded(session.watches().live(), now);
      boolean guarded = !session.watches().isEmpty();
      attribution.events.emit(Event.TransactionEnded.of(outcome, guarded));
      if (outcome == Outcome.CONFLICT) {
        onConflict(guilty, sentAt, now);
      } else if (outcome == Outcome.COMMITTED) {
        loop.onCommit(now);
      } else {
        loop.onTransactionDropped();
        if (guarded) {
          way = outcome == Outcome.DISCARDED ? Way.DISCARD : Way.EXECABORT;
        }
      }
    } catch (RuntimeException bug) {
      onBug(bug);
    }
  }

  private void onBug(RuntimeException bug) {
    if (!broken) {
      broken = true;
      attribution.events.onBug(bug);
    }
  }

  private void onConflict(@Nullable Window guilty, long sentAt, long now) {
    List<Watch> suspects = guilty == null ? List.of() : List.copyOf(guilty.watches());
    // A condition of the EXEC's own is one more suspect, which nothing can clear.
    boolean complete = guilty != null && !guilty.isIncomplete() && !session.hadConditions();
    CompletableFuture<Verdict> verdict =
        session.isProvoked() || (guilty != null && guilty.state() == Window.State.LOST)
            ? CompletableFuture.completedFuture(
                guilty == null ? Verdict.PROVOKED : Verdict.GUARD_LOST)
            : judge(suspects, complete, sentAt, now);

    boolean allNamed = true;
    for (int i = 0; i < suspects.size(); i++) {
      allNamed &= suspects.get(i).isNamed();
    }
    boolean mayBeLeak =
        !session.hadConditions() && !session.watches().isTransactionEmpty() && !allNamed;
    // The verdict comes later, when the connection has moved on.
    Sent sent = mayBeLeak ? new Sent(commands.openers(), commands.transaction()) : null;
    Loser loser = new Loser(session.noteOfMulti(), notes.site());
    loop.onNil(
        attempt -> verdict.thenApply(found -> record(attempt, found, suspects, loser, sent)), now);
  }

  private CompletableFuture<Verdict> judge(
      List<Watch> suspects, boolean complete, long sentAt, long now) {
    List<Evidence> keys = new ArrayList<>(suspects.size());
    suspects.forEach(watch -> keys.add(Evidence.on(watch)));
    keys.forEach(key -> key.onAborted(now));
    // The connection may have another user by the time that the server is asked.
    Credentials user = session.profile().credentials();
    TrackingNeeds needs = attribution.trackingNeeds;
    boolean asks = keys.size() < 2 || !needs.hasOnlySeenWriters(suspects, now);
    return attribution
        .verdicts
        .judge(
            keys,
            complete,
            sentAt,
            () -> asks ? attribution.trackerFor(user) : CompletableFuture.completedFuture(null),
            error -> attribution.trackers.onError(user, error))
        .whenComplete((verdict, failure) -> suspects.forEach(collector::close))
        .thenCompose(local -> attribution.peerVerdicts.review(local, keys, sentAt, now))
        .thenApply(
            verdict -> {
              Evidence culprit = verdict.culprit();
              needs.learn(
                  suspects, culprit == null ? null : culprit.watch, verdict.writer() != null, now);
              return verdict;
            });
  }

  private Conflict record(
      LoopAttempt attempt,
      Verdict verdict,
      List<Watch> suspects,
      Loser loser,
      @Nullable Sent sent) {
    Evidence key = verdict.culprit();
    Watch culprit = key == null ? null : key.watch;
    if (culprit != null && (verdict.cause() == Cause.REMOVED || verdict.cause() == Cause.EXPIRED)) {
      attribution.removedPatterns.add(culprit.key(), attempt.endedAt());
    }
    List<Watch> window = new ArrayList<>(suspects.size());
    boolean named = false;
    boolean lingered = true;
    for (Watch watch : suspects) {
      if (culprit == null
          || (watch.origin() == culprit.origin()
              && watch.note().compareRequest(culprit.note()) != Sameness.DIFFERENT)) {
        window.add(watch);
        named |= watch.isNamed();
        lingered &= watch.lingered();
      }
    }
    // With no pause between them, the WATCH and the write are most likely one caller's.
    boolean selfInflicted = verdict.cause() == Cause.OWN_WRITE && !lingered;
    boolean bystander =
        !window.isEmpty() && verdict.cause() != Cause.GUARD_LOST && !named && !selfInflicted;
    Watch guilty = culprit == null && !window.isEmpty() ? window.get(0) : culprit;
    boolean leaked =
        !window.isEmpty()
            && window.stream().allMatch(watch -> loser.hasInherited(watch, bystander));
    boolean mayBeLeak = bystander && !loser.knowsWhose(window.get(0));
    Site watchSite = culprit == null ? attempt.loop().site() : culprit.note().site();
    return new Conflict(
        attempt,
        culprit == null ? null : culprit.key(),
        verdict.certainty(),
        verdict.cause(),
        verdict.writer(),
        !window.isEmpty() && lingered,
        mayBeLeak && sent != null ? sent.advise(window, attempt.client()) : null,
        verdict.peersHeard(),
        culprit == null ? attempt.watchedAt() : culprit.sentAt(),
        leaked ? loser.site() : watchSite,
        leaked && guilty != null ? guilty.note().site() : null,
        culprit == null ? Fields.NONE : culprit.fieldsRead,
        culprit == null ? Fields.NONE : culprit.fieldsQueued);
  }
}
