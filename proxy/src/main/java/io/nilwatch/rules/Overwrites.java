package io.nilwatch.rules;

import io.nilwatch.command.Kind;
import io.nilwatch.command.Request;
import io.nilwatch.resp.Header;
import io.nilwatch.rules.WatchedKeys.Write;
import io.nilwatch.session.Budget;
import io.nilwatch.session.Outcome;
import io.nilwatch.session.Watch;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Tells whether one connection's unguarded write replaced a write that its watch would have caught.
 * That shows only when the transaction runs, so the rules ask ahead and are told then.
 */
final class Overwrites {
  private record Question(RuleCheck asker, Watch watch, Consumer<@Nullable Write> answer) {}

  private final List<Question> questions = new ArrayList<>(0);
  private final RuleContext context;

  /** Whether the open transaction is taken for the sequel of an EXEC or a disconnect. */
  boolean followsLostWatch;

  /** That of the latest unguarded commit, by which a writer that never watches is known. */
  @Nullable CommitHistory history;

  Overwrites(RuleContext context) {
    this.context = context;
  }

  /**
   * Asks about the open transaction's first write to the key of a watch that no longer guards it.
   *
   * @param answer given the write that was replaced, or null if none was seen to be
   */
  void ask(RuleCheck asker, Watch watch, Consumer<@Nullable Write> answer) {
    if (questions.size() < RuleCheck.MAX_KEYS
        && !context.refused
        && context.reserve(2 * Budget.costOf(watch.key()))) {
      questions.add(new Question(asker, watch, answer));
    } else {
      answer.accept(null);
    }
  }

  /** The same, where this connection's transaction may be the one that the watch was sent for. */
  void askAfterLoss(RuleCheck asker, Watch watch, Consumer<@Nullable Write> answer) {
    followsLostWatch = true;
    history = null;
    ask(
        asker,
        watch,
        overwritten -> {
          followsLostWatch = false;
          answer.accept(overwritten);
        });
  }

  boolean isAsked() {
    return !questions.isEmpty();
  }

  /** Any command that the connection has run, on its own or by {@code EXEC}. */
  void onRan(Request request, Header reply, long sentAt, long now) {
    Kind kind = request.kind();
    if (kind == Kind.FLUSHDB || kind == Kind.FLUSHALL || kind == Kind.SWAPDB) {
      context.shared.watchedKeys.onFlush(now);
    } else if (request.command().writes()) {
      for (int i = questions.size() - 1; i >= 0; i--) {
        if (RuleCheck.writes(request, questions.get(i).watch.key())) {
          Question question = questions.remove(i);
          boolean replaces =
              Writes.replaces(request, reply) && !Writes.onlyAddsFields(request, reply);
          answer(question, replaces ? unseenWrite(question.watch, sentAt) : null);
        }
      }
      context.shared.watchedKeys.onWrite(request, reply, context.session.profile(), now);
    }
  }

  void onTransactionEnded(Outcome outcome) {
    while (outcome != Outcome.COMMITTED && !questions.isEmpty()) {
      answer(questions.remove(0), null);
    }
  }

  /** A client that has read the key again knows of the writes before that. */
  private @Nullable Write unseenWrite(Watch watch, long execSentAt) {
    RecentReads.Read read =
        context.reads.latestBetween(watch.key(), watch.acceptedAt(), execSentAt);
    return context.shared.watchedKeys.writeSince(
        watch, read == null ? watch.acceptedAt() : read.sentAt());
  }

  private static void answer(Question question, @Nullable Write overwritten) {
    try {
      question.answer.accept(overwritten);
    } catch (RuntimeException bug) {
      question.asker.onBug(bug);
    }
  }
}
