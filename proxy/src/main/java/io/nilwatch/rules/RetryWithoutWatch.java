package io.nilwatch.rules;

import io.nilwatch.command.Command;
import io.nilwatch.command.Key;
import io.nilwatch.command.Kind;
import io.nilwatch.command.Request;
import io.nilwatch.resp.Header;
import io.nilwatch.rules.Finding.Step;
import io.nilwatch.session.Outcome;
import io.nilwatch.session.Watch;
import io.nilwatch.session.Window;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A nil clears the watches, so a retry without {@code WATCH} always commits. A retry is known by
 * repeating one of the aborted writes; code that gives up and cleans up does something else.
 */
final class RetryWithoutWatch extends RuleCheck
    implements Hook.SentWhenAlert,
        Hook.ReplyWhenAlert,
        Hook.Queued,
        Hook.TransactionEnded,
        Hook.Ran {
  private static final String FIX =
      "EXEC clears every watch, even when it answers nil. Put WATCH and the reads inside the retry"
          + " loop.";
  private static final String OVERWRITES =
      "The client may mean to overwrite the key after one guarded try, or this may be another"
          + " caller's unguarded write.";
  private static final String VICTIM =
      "The transaction does not write the watched key, so the watch may have been another caller's"
          + " leak, and the transaction may need no guard.";
  private static final String GAVE_UP =
      "The client may have seen that it lost its lock, and be recording that under the same key.";
  private static final int MAX_WRITES = 8;

  /** The first writes of the latest guarded transaction. */
  private final Command[] commands = new Command[MAX_WRITES];

  private final int[] keyHashes = new int[MAX_WRITES];
  private int writeCount;

  /** What was watched at the nil; empty when no retry is expected. */
  private List<Watch> watched = List.of();

  private int abortedShape;
  private long abortedDigest;
  private boolean wroteWatchedKey;
  private boolean reported;
  private int database;
  private long nilAt;

  /** How a watched key was read between the nil and the latest {@code MULTI}. */
  private @Nullable Step reread;

  /** Whether that was the aborted attempt's read again, as far as is known. */
  private boolean sameRead;

  RetryWithoutWatch(RuleContext context) {
    super(Rule.RETRY_WITHOUT_WATCH, context);
  }

  @Override
  boolean hearsOf(Kind kind) {
    return kind == Kind.MULTI;
  }

  @Override
  public void onSent(Request request) {
    if (request.kind() == Kind.MULTI && !watched.isEmpty() && !session.backlog().isWatchSent()) {
      suspectExec();
      reread = null;
      sameRead = false;
      for (Watch watch : watched) {
        RecentReads.Read read = context.reads.latestOf(watch.key());
        if (read != null) {
          RecentReads.Read first =
              context.reads.latestBetween(watch.key(), watch.sentAt(), nilAt - 1);
          reread = Step.of(read.command(), watch.key());
          sameRead |= first == null || first.command().equals(read.command());
        }
      }
    }
  }

  @Override
  public @Nullable String onReply(Request request, Header reply) {
    if (request.kind() == Kind.WATCH || (request.kind() == Kind.MULTI && !isRecent(nilAt))) {
      forget();
      setAlert(false);
    }
    return null;
  }

  @Override
  public void onQueued(Request request) {

    if (!session.watches().isEmpty()) {
      noteWrites(request);
    } else if (!watched.isEmpty()
        && context.multiSentAt - nilAt >= 0
        && session.profile().database() == database) {
      for (int i = 0; i < writeCount && !reported; i++) {
        int index =
            commands[i].name().equals(request.command().name())
                ? written(request, keyHashes[i])
                : -1;
        if (index >= 0) {
          onRepeated(request, request.key(index));
        }
      }
    }
  }

  private void noteWrites(Request request) {
    for (int i = 0; i < request.keyCount() && writeCount < MAX_WRITES; i++) {
      if (request.mayWriteKey(i)) {
        commands[writeCount] = request.command();
        keyHashes[writeCount++] = request.keyHash(i);
      }
    }
  }

  private void onRepeated(Request request, Key key) {
    Watch own = watched.stream().filter(watch -> watch.key().equals(key)).findAny().orElse(null);
    if (wroteWatchedKey && own == null) {
      return;
    }
    Key guard = wroteWatchedKey ? key : watched.get(0).key();
    Step write = Step.of(request.command().name(), key);
    boolean refused = (wroteWatchedKey || reread != null) && abortExec(guard, FIX);
    // A loop that retries after any failure must not get through on its next turn.
    watched = refused ? watched : List.of();
    reported = true;
    Finding finding =
        finding(
            guard,
            FIX,
            innocentReading(request),
            refused,
            Step.of("WATCH", guard),
            Step.MULTI,
            write,
            Step.NIL,
            Objects.requireNonNullElse(reread, Step.remark("no new WATCH")),
            Step.MULTI,
            write);
    if (own == null) {
      context.shared.report(finding);
    } else {
      context.overwrites.askAfterLoss(this, own, lost -> reportRun(finding, ofAnother(lost)));
    }
  }

  /** A retry has the same commands, and either the same read or the same values. */
  private void reportRun(Finding finding, WatchedKeys.@Nullable Write overwritten) {
    QueuedCommands queued = context.queued;
    if (queued.latestShape() == abortedShape && (sameRead || queued.digest() == abortedDigest)) {
      reportUnlessBlind(finding, overwritten);
    } else {
      context.shared.report(finding.explainedBy(OVERWRITES));
    }
  }

  private @Nullable String innocentReading(Request write) {
    if (wroteWatchedKey) {
      return sameRead && !Writes.isConditional(write) ? null : OVERWRITES;
    }
    return reread == null ? VICTIM : GAVE_UP;
  }

  @Override
  public void onTransactionEnded(Outcome outcome) {
    reported = false;

    if (outcome == Outcome.CONFLICT && !session.watches().isEmpty()) {
      watched = new ArrayList<>(1);
      wroteWatchedKey = false;
      for (Window window : session.watches().all()) {
        for (int i = 0; i < window.watches().size() && watched.size() < MAX_KEYS; i++) {
          Watch watch = window.watches().get(i);
          watched.add(watch);
          wroteWatchedKey |= wasWritten(watch.key());
        }
      }
      database = session.profile().database();
      abortedShape = context.queued.latestShape();
      abortedDigest = context.queued.digest();
      nilAt = context.now;
      remember(costOf(watched));
      setAlert(true);
    }
  }

  @Override
  public void onRan(Request request, Header reply) {
    if (request.kind() == Kind.MULTI && watched.isEmpty()) {
      writeCount = 0;
    }
  }

  private boolean wasWritten(Key key) {
    for (int i = 0; i < writeCount; i++) {
      if (keyHashes[i] == key.hashCode()) {
        return true;
      }
    }
    return false;
  }

  @Override
  void forget() {
    watched = List.of();
    reread = null;
    sameRead = false;
  }
}
