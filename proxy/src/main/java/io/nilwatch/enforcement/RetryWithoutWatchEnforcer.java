package io.nilwatch.enforcement;

import io.nilwatch.command.Key;
import io.nilwatch.command.Request;
import io.nilwatch.note.Note;
import io.nilwatch.note.Sameness;
import io.nilwatch.rules.Finding.Step;
import io.nilwatch.rules.History;
import io.nilwatch.rules.RetryWithoutWatch;
import io.nilwatch.rules.Rule;
import io.nilwatch.session.Outcome;
import io.nilwatch.session.Watch;
import io.nilwatch.session.Window;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Refuses a transaction with no watch that repeats a write which has just got nil, if that key was
 * watched or the client has read a watched key again. It goes on until the client watches.
 */
final class RetryWithoutWatchEnforcer extends Enforcer {
  /** Digests stand for the keys, which may be long. */
  private record Write(String command, long key) {}

  /** The first writes of the latest guarded transaction. */
  private final Set<Write> writes = new HashSet<>();

  /** What was watched at the nil; empty when no retry is expected. */
  private Set<Long> watched = Set.of();

  private @Nullable Key reread;
  private int database;
  private long nilAt;
  private Note aborted = Note.NONE;

  RetryWithoutWatchEnforcer(Enforcement enforcement) {
    super(Rule.RETRY_WITHOUT_WATCH, enforcement);
  }

  @Override
  @Nullable Decision onSent(Request request, long now) {
    boolean suspect =
        !watched.isEmpty()
            && now - nilAt >= 0
            && now - nilAt <= History.RECENT
            && aborted.compareRequest(request.note) != Sameness.DIFFERENT
            && !session.backlog().isWatchSent();
    return suspect && request.command().writes() ? onceQueued(() -> judge(request)) : null;
  }

  @Override
  void onPlainSent(Request read) {
    if (!watched.isEmpty() && read.hasLeadingKey() && !read.command().writes()) {
      reread = watched.contains(read.keyDigest(0, 0)) ? read.key(0) : reread;
    }
  }

  private void judge(Request write) {
    boolean wroteWatchedKey = writes.stream().anyMatch(it -> watched.contains(it.key));
    for (int i = 0; i < write.keyCount() && session.profile().database() == database; i++) {
      long digest = write.keyDigest(i, 0);
      Key guard = !wroteWatchedKey ? reread : watched.contains(digest) ? write.key(i) : null;
      boolean repeated = writes.contains(new Write(write.command().name(), digest));
      if (repeated && guard == null && !wroteWatchedKey) {
        watched = Set.of(); // The victim of a leak has had its retry.
      } else if (repeated && guard != null) {
        Step step = stepOf(write, write.key(i));
        refuseTransaction(
            guard,
            RetryWithoutWatch.FIX,
            RetryWithoutWatch.OVERWRITES,
            RetryWithoutWatch.example(Step.of("WATCH", guard), step, Step.remark("no new WATCH")));
      }
    }
  }

  @Override
  public void onWatchAccepted(List<Watch> added, long now) {
    watched = Set.of();
    reread = null;
    writes.clear();
  }

  @Override
  public void onQueued(Request request) {
    for (int i = 0; i < request.keyCount() && writes.size() < MAX_KEYS; i++) {
      if (request.mayWriteKey(i)) {
        writes.add(new Write(request.command().name(), request.keyDigest(i, 0)));
      }
    }
  }

  @Override
  public void onTransactionEnded(Outcome outcome, @Nullable Window guilty, long sentAt, long now) {
    if (outcome == Outcome.CONFLICT && !session.watches().isEmpty()) {
      watched =
          session.watches().all().stream()
              .flatMap(window -> window.keys().stream())
              .limit(MAX_KEYS)
              .map(key -> key.digest(0))
              .collect(Collectors.toSet());
      database = session.profile().database();
      nilAt = now;
      aborted = session.noteOfMulti();
    }
  }
}
