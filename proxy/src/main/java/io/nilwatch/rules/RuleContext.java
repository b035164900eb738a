package io.nilwatch.rules;

import io.nilwatch.command.Key;
import io.nilwatch.command.Request;
import io.nilwatch.guard.Guards;
import io.nilwatch.guard.Link;
import io.nilwatch.session.ServerInfo;
import io.nilwatch.session.Session;
import io.nilwatch.session.Watch;
import io.nilwatch.session.WatchIndex;
import io.nilwatch.session.Window;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What the checks of one connection share. */
final class RuleContext {
  private static final int SHORT_KEY = 64;
  static final Key NOT_KEPT = Key.utf8("(a long key)");

  final SharedRuleState shared;
  final Session session;
  final Link link;
  final Guards guards;
  final Supplier<ServerInfo> server;
  final WatchIndex index;
  final RecentReads reads;
  final Overwrites overwrites = new Overwrites(this);
  final RecentWrite write = new RecentWrite();
  final QueuedCommands queued = new QueuedCommands();

  /** How many checks have been made, and by {@link RuleCheck#bit} those that run and are alert. */
  int checksMade;

  int running;
  int alert;

  /** Hears of other connections' writes to the keys that this one watches. */
  Watch.Owner watchOwner = (watch, writer, command, at) -> {};

  /** The time of the event that is being handled. */
  long now;

  /** When the latest {@code MULTI} went out. */
  long multiSentAt;

  /** When the {@code EXEC} of the transaction that ended last went out. */
  long execSentAt;

  /** Set ahead of the replies: the next {@code EXEC} waits for them, so that it can be refused. */
  boolean suspectsExec;

  /** Whether a command has been asked about and has not gone out yet. */
  boolean holding;

  /** Whether a rule has refused the open transaction. */
  boolean refused;

  /** While there are any, the checks are shown the bytes of commands and replies. */
  int samplesOpen;

  /** How long the current reply should be kept from the client. */
  long replyDelay;

  RuleContext(
      SharedRuleState shared,
      Session session,
      Link link,
      Guards guards,
      Supplier<ServerInfo> server,
      WatchIndex index) {
    this.shared = shared;
    this.session = session;
    this.link = link;
    this.guards = guards;
    this.server = server;
    this.index = index;
    reads = new RecentReads(shared, session);
  }

  /** Whether no connection has read the key under this watch, nor this one shortly before. */
  boolean isUnread(Watch watch) {
    return shared.watchedKeys.isUnread(watch)
        && !reads.hasRead(watch.key(), Watch.ANY_DATABASE, watch.sentAt() - RuleCheck.RECENT);
  }

  /** Takes memory until the transaction or window ends, if it can be spared. */
  boolean reserve(long bytes) {
    return session.watches().budget().hasPlenty() && session.watches().reserve((int) bytes);
  }

  /** Whether a key that is not watched here may be held until the transaction or window ends. */
  boolean mayHold(Key key) {
    return key.latin1().length() <= SHORT_KEY || reserve(key.latin1().length());
  }

  /** One of the request's keys, to show in a finding, or a stand-in if it may not be held. */
  Key keyToShow(Request request, int index) {
    // Usually it is a watched key, which then need not be made again.
    Watch watch = session.watches().watchOn(request, index);
    if (watch != null) {
      return watch.key();
    }
    Key key = request.key(index);
    return mayHold(key) ? key : NOT_KEPT;
  }

  /** A refusal is only true while the {@code EXEC} behind it can still be stopped. */
  boolean canStopExec() {
    return !(session.isInMulti() && session.backlog().endsInExec()) && !server.get().isTooOld();
  }

  /**
   * Each replacement discards the transaction and none is taken back, so the first rule to object
   * decides only what the client is told. Returns false if it is too late for any.
   */
  private boolean refuse(Runnable how) {
    if (!refused && canStopExec()) {
      refused = true;
      how.run();
    }
    return refused;
  }

  boolean abortExec(String error) {
    return refuse(() -> guards.refuseTransaction(error));
  }

  /** The client gets a nil. */
  boolean abortExecAsLost(@Nullable Window lost) {
    return refuse(() -> guards.refuseAsLost(lost));
  }
}
