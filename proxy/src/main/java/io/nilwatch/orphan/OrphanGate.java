package io.nilwatch.orphan;

import io.nilwatch.command.Key;
import io.nilwatch.command.Kind;
import io.nilwatch.command.Request;
import io.nilwatch.event.Event;
import io.nilwatch.event.EventSink;
import io.nilwatch.guard.Admission;
import io.nilwatch.guard.Gate;
import io.nilwatch.guard.Guards;
import io.nilwatch.guard.Link;
import io.nilwatch.guard.Rewinder;
import io.nilwatch.session.Outcome;
import io.nilwatch.session.Profile;
import io.nilwatch.session.Session;
import io.nilwatch.session.SessionListener;
import io.nilwatch.session.Watch;
import io.nilwatch.session.Window;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Stands before a connection that is newer than an orphaned window, and so may be its client's
 * second. Only an agent tells: a client's name, user and database can all change as it reconnects.
 *
 * <p>It judges the first transaction by what the client sends, so one that it lets through never
 * waits. The doubt ends with the first command that would have cleared the orphan's watch.
 */
public final class OrphanGate extends SessionListener implements Gate {
  private static final String BY_AGENT = "its agent says so";

  /** Whether this connection's client has lost a window. */
  private enum Lost {
    NO,
    MAYBE,
    YES
  }

  final Session session;
  final Link link;
  final Guards guards;
  final Orphans orphans;
  private final String server;
  private final EventSink events;
  private final long connectedAt;
  private final RestOfMulti restOfMulti = new RestOfMulti(this);

  // What the client believes, which is known even where its replies are not followed.
  private int database;
  private boolean watching;
  private boolean inMulti;

  private Lost lost;

  /** That in which the agent spoke of a cut, or 0. */
  private long leaseOfCut;

  /** Until the first transaction has ended, or been refused. */
  private boolean first = true;

  private boolean wrote;

  private OrphanGate(
      Session session, Link link, Guards guards, Orphans orphans, String server, EventSink events) {
    this.session = session;
    this.link = link;
    this.guards = guards;
    this.orphans = orphans;
    this.server = server;
    this.events = events;
    this.connectedAt = link.now();
    lost = orphans.exist() ? Lost.MAYBE : Lost.NO;
  }

  public static OrphanGate attach(
      Session session, Link link, Guards guards, Orphans orphans, String server, EventSink events) {
    OrphanGate gate = new OrphanGate(session, link, guards, orphans, server, events);
    session.addListener(gate);
    return gate;
  }

  @Override
  public int bytesWantedWhole() {
    return restOfMulti.bytesWantedWhole();
  }

  @Override
  public Admission admit(Incoming command, long now) {
    // A refused transaction never commits, and its queued write must show that Redis serves.
    if (command.request().kind() == Kind.EXEC && session.backlog().isEmpty()) {
      onServed(session.isInMulti() && !session.hasFailedTransaction());
    }
    if (lost == Lost.YES && leaseOfCut != 0 && session.profile().lease() != leaseOfCut) {
      judgeAsWithNoAgent();
    }
    // The server may have refused a SELECT.
    if (isDoubted()
        && !inMulti
        && !session.isUnobserved()
        && !session.backlog().changesMoreThanWatches()) {
      database = session.profile().database();
    }
    return restOfMulti.admit(command);
  }

  private boolean isDoubted() {
    return first && lost != Lost.NO;
  }

  /** An agent knows what the proxy can only suspect, also of a cut that this proxy never saw. */
  public void onIntroduced(boolean cutInWindow) {
    lost = cutInWindow && orphans.timeout() > 0 ? Lost.YES : Lost.NO;
    leaseOfCut = session.profile().lease();
    refuseIfKnown();
  }

  /** The window's owner has moved on, so the next transaction may well be another's. */
  private void judgeAsWithNoAgent() {
    lost = lost == Lost.YES ? Lost.MAYBE : lost;
  }

  private void refuseIfKnown() {
    if (first && inMulti && lost == Lost.YES) {
      refuse(BY_AGENT);
    }
  }

  /** A whole command has been forwarded or replaced. */
  public void onSent(Request request) {
    if (!first) {
      return;
    }
    lost = lost == Lost.MAYBE && !orphans.all.anyBefore(connectedAt) ? Lost.NO : lost;
    switch (request.kind()) {
      case SELECT -> database = (int) request.number(1);
      case WATCH -> watching |= !inMulti;
      case MULTI -> {
        inMulti = true;
        refuseIfKnown();
      }
      case UNWATCH -> first = inMulti;
      case EXEC, DISCARD -> {
        first = !inMulti;
        judgeAsWithNoAgent();
      }
      case RESET -> first = false;
      default -> {
        if (inMulti && lost == Lost.MAYBE && mayWrite(request)) {
          wrote = true;
          onQueuedWrite(request);
        }
      }
    }
  }

  private void onQueuedWrite(Request write) {
    Orphan orphan = watching(orphans.all, keysWrittenBy(write).filter(key -> !isWatched(key)));
    String cut = orphan != null ? orphan.reason : watching ? null : chargeUnwatched();
    if (cut != null) {
      refuse(cut);
    }
  }

  private void refuse(String cut) {
    String why = reportRefusal(cut);
    if (session.isUnobserved()) {
      guards.oweAbort(why);
    } else {
      link.reportAbort(why);
      guards.refuseTransaction(Rewinder.errorFor(why));
    }
  }

  private boolean isWatched(Key key) {
    if (session.isUnobserved()) {
      return watching;
    }
    return Stream.concat(
            session.watches().all().stream().map(window -> window.watchOn(key)),
            session.watches().unanswered().filter(watch -> watch.key().equals(key)))
        .anyMatch((@Nullable Watch watch) -> watch != null && watch.isIn(database));
  }

  static boolean mayWrite(Request request) {
    Kind kind = request.kind();
    return request.command().writes()
        || request.hasHiddenWrites()
        || kind == Kind.FLUSHDB
        || kind == Kind.FLUSHALL
        || kind == Kind.SWAPDB;
  }

  static Stream<Key> keysWrittenBy(Request request) {
    return IntStream.range(0, request.keyCount())
        .filter(request::mayWriteKey)
        .mapToObj(request::key);
  }

  /** An orphan that is older than this connection, and watched one of the keys. */
  @Nullable Orphan watching(OrphanIndex among, Stream<Key> keys) {
    return keys.flatMap(key -> Stream.ofNullable(among.watching(key, database, connectedAt)))
        .findFirst()
        .orElse(null);
  }

  /** What cut the window, if a transaction is to be refused whatever keys it names. */
  @Nullable String chargeUnwatched() {
    if (lost == Lost.YES) {
      return BY_AGENT;
    }
    Orphan orphan = orphans.chargeUnwatched(connectedAt);
    return orphan == null ? null : orphan.reason;
  }

  /**
   * Whether the client may believe itself inside the {@code MULTI} of a connection that was cut.
   */
  boolean mayContinueMulti() {
    return isDoubted()
        && !watching
        && !inMulti
        && !session.isUnobserved()
        && (lost == Lost.YES || orphans.inMulti.anyBefore(connectedAt));
  }

  /** Gives the reason. A connection is refused only once. */
  String reportRefusal(String cut) {
    first = false;
    Profile profile = session.profile();
    events.emit(new Event.OrphanRefused(profile.client(), server, profile.database(), link.now()));
    return "a connection was lost after its WATCH (%s), and this may be the transaction that it guarded"
        .formatted(cut);
  }

  @Override
  public void onTransactionEnded(Outcome outcome, @Nullable Window guilty, long sentAt, long now) {
    onServed(outcome == Outcome.COMMITTED);
    wrote = false;
  }

  private void onServed(boolean served) {
    if (served && wrote) {
      orphans.onServed(server);
    }
  }
}
