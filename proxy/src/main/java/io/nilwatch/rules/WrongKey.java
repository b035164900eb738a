package io.nilwatch.rules;

import io.nilwatch.command.Key;
import io.nilwatch.command.Kind;
import io.nilwatch.command.Request;
import io.nilwatch.rules.Finding.Step;
import io.nilwatch.session.Budget;
import io.nilwatch.session.Outcome;
import io.nilwatch.session.Watch;
import io.nilwatch.session.Window;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A watch on a key that nobody uses never fires. Correct code also watches keys that it does not
 * touch, so there must be a key in use that the watch was evidently meant for. Only a commit is
 * reported: a nil shows that the watch does guard something.
 */
final class WrongKey extends RuleCheck
    implements Hook.GuardedMulti, Hook.QueuedWhenAlert, Hook.TransactionEndedWhenAlert {
  private static final String FIX_PREFIX =
      "Watch the key under the name that the other commands use. If the client adds a key prefix,"
          + " make it treat WATCH like them.";
  private static final String FIX_GLOB = "WATCH takes no patterns. Name each key.";
  private static final String FIX_DATABASE =
      "Select the database before WATCH, and watch, read and write the key in that one.";
  private static final String STANDS_GUARD =
      "The watched key may be a lock or a version that every writer of the other key also changes.";
  private static final String LEAK =
      "The watch is old, so it may be another caller's leak, and no part of this transaction.";
  private static final String TWO_KEYS =
      "The two databases may be meant to hold different keys of this name.";

  /** How many of a transaction's written keys are compared with its watches. */
  private static final int MAX_COMPARED = 64;

  private record Suspicion(
      Watch watch, Key key, String fix, @Nullable String innocent, List<Step> example) {}

  /** Watches on a key that was read in no database. */
  private final List<Watch> unread = new ArrayList<>(0);

  /** Watches on a key that is read or written in another database, and not read in theirs. */
  private final List<Watch> elsewhere = new ArrayList<>(0);

  /** At most one for each watch. */
  private final List<Suspicion> suspicions = new ArrayList<>(0);

  private int compared;

  WrongKey(RuleContext context) {
    super(Rule.WRONG_KEY, context);
  }

  @Override
  public void onGuardedMulti(Window live) {
    List<Watch> watches = live.watches();
    for (int i = 0; i < Math.min(watches.size(), MAX_KEYS) && !live.isIncomplete(); i++) {
      Watch watch = watches.get(i);
      if (isUsedElsewhere(watch)) {
        elsewhere.add(watch);
        setAlert(true);
      } else if (context.isUnread(watch)) {
        unread.add(watch);
        setAlert(true);
      }
    }
  }

  private boolean isUsedElsewhere(Watch watch) {
    DatabaseReads reads = context.shared.databaseReads;
    if (!reads.isInUse()) {
      return false;
    }
    if (watch.isIn(session.profile().database())) {
      return reads.latestOf(watch.key(), context.now) != DatabaseReads.NONE
          && !reads.mayBeReadUnder(watch, context.now);
    }
    return !context.reads.hasRead(watch.key(), watch.database(), watch.sentAt())
        && !reads.isReadIn(watch.key(), watch.database(), context.now);
  }

  @Override
  public void onQueued(Request request) {
    if (request.kind() == Kind.SELECT) {
      // The session's database is no longer that of the queued commands.
      elsewhere.clear();
    }
    for (int i = 0; i < request.keyCount(); i++) {
      if (!request.mayWriteKey(i)) {
        continue;
      }
      Watch watch = session.watches().watchOn(request, i);
      if (watch != null && elsewhere.remove(watch)) {
        suspectDatabase(watch, request);
      } else if (watch == null && !unread.isEmpty() && compared++ < MAX_COMPARED) {
        compareNames(request, request.key(i));
      }
    }
  }

  private void suspectDatabase(Watch watch, Request write) {
    Key key = watch.key();
    int database = session.profile().database();
    int readIn = context.shared.databaseReads.latestOf(key, context.now);
    List<Step> example = new ArrayList<>();
    if (watch.isIn(database)) {
      example.add(Step.remark("the key is read only in database " + readIn));
    }
    example.addAll(List.of(Step.of("SELECT " + watch.database(), null), Step.of("WATCH", key)));
    if (!watch.isIn(database)) {
      example.add(Step.of("SELECT " + database, null));
    }
    example.addAll(List.of(Step.MULTI, Step.of(write.command().name(), key)));
    suspicions.add(new Suspicion(watch, key, FIX_DATABASE, TWO_KEYS, example));
  }

  private void compareNames(Request write, Key key) {
    for (int i = unread.size() - 1; i >= 0; i--) {
      Watch watch = unread.get(i);
      Resemblance resemblance = Resemblance.between(watch.key(), key);
      if (resemblance != null) {
        suspectName(watch, resemblance, write, key);
      }
    }
  }

  /** To read a key under a watch and then write it is the loop that the watch should guard. */
  private void suspectName(Watch watch, Resemblance resemblance, Request write, Key key) {
    // A read that went out together with the MULTI cannot have decided the write.
    RecentReads.Read read =
        context.reads.latestBetween(key, watch.sentAt(), context.multiSentAt - 1);
    if ((resemblance == Resemblance.LOOSE_PREFIX && read == null)
        || !context.reserve(Budget.costOf(key))) {
      return;
    }
    boolean proven =
        resemblance == Resemblance.GLOB
            ? watch.key().latin1().contains("*")
            : resemblance == Resemblance.PREFIX && read != null;
    boolean inUse = context.shared.watchedKeys.isInUse(watch);
    String innocent = !proven || inUse ? STANDS_GUARD : isStale(watch) ? LEAK : null;
    List<Step> example = new ArrayList<>(List.of(Step.of("WATCH", watch.key())));
    if (read != null) {
      example.add(Step.of(read.command(), key));
    }
    example.addAll(List.of(Step.MULTI, Step.of(write.command().name(), key)));
    suspicions.removeIf(earlier -> earlier.watch.equals(watch));
    String fix = resemblance == Resemblance.GLOB ? FIX_GLOB : FIX_PREFIX;
    suspicions.add(new Suspicion(watch, key, fix, innocent, example));
    if (proven) {
      unread.remove(watch);
    }
  }

  @Override
  public void onTransactionEnded(Outcome outcome) {
    for (int i = 0; i < suspicions.size() && outcome == Outcome.COMMITTED; i++) {
      Suspicion it = suspicions.get(i);
      if (it.key.equals(it.watch.key()) || !it.watch.isNamed()) {
        report(it.key, it.fix, it.innocent, false, it.example.toArray(Step[]::new));
      }
    }
    unread.clear();
    elsewhere.clear();
    suspicions.clear();
    compared = 0;
    setAlert(false);
  }
}
