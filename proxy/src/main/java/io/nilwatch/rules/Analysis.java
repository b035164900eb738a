package io.nilwatch.rules;

import io.nilwatch.command.Change;
import io.nilwatch.event.EventSink;
import io.nilwatch.history.Attempt;
import io.nilwatch.history.Operation;
import io.nilwatch.history.Operation.Guard;
import io.nilwatch.history.Recorded;
import io.nilwatch.history.Recording;
import io.nilwatch.memory.Memory;
import java.util.ArrayDeque;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Runs the rules on what has been recorded, on a thread that traffic does not wait for. */
public final class Analysis implements Recording.Sink {
  private static final int MAX_QUEUED_BYTES = Memory.scaled(2 << 20);

  private final RulePolicy policy;
  private final EventSink events;
  private final Executor thread;
  private final History history;
  private final ProvokedLoops provoked;
  private final long maxWaitingBytes;
  private final List<Rule> rules;
  private final AtomicInteger queuedBytes = new AtomicInteger();

  /** Those that need to see what follows their attempt, oldest first. */
  private final ArrayDeque<Review> waiting = new ArrayDeque<>();

  private long waitingBytes;
  private volatile boolean holdsAny;

  /**
   * Has no history at first.
   *
   * @param background must run its tasks in order. A check does without it, and slows its traffic
   *     down where it would otherwise have to drop some.
   */
  public Analysis(RulePolicy policy, EventSink events, Executor background) {
    this.policy = policy;
    this.events = events;
    thread = policy.forCheck() ? Runnable::run : background;
    long maxBytes = policy.forCheck() ? Memory.HISTORY_OF_CHECK : Memory.HISTORY;
    history = new History(maxBytes);
    provoked = new ProvokedLoops(history, events);
    maxWaitingBytes = maxBytes / 4;
    rules = Stream.of(Rule.values()).filter(rule -> policy.action(rule) != Action.IGNORE).toList();
  }

  @Override
  public boolean offer(List<Recorded> batch, int bytes, long now) {
    if (batch.isEmpty() && !holdsAny) {
      return true;
    }
    if (queuedBytes.get() > MAX_QUEUED_BYTES) {
      return false;
    }
    int weight = bytes + Operation.BYTES;
    queuedBytes.addAndGet(weight);
    thread.execute(
        () -> {
          batch.forEach(this::take);
          resume(attempt -> now - attempt.endedAt() > History.RECENT);
          history.forgetOld(now);
          holdsAny = !waiting.isEmpty() || !history.isEmpty() || !provoked.isEmpty();
          queuedBytes.addAndGet(-weight);
        });
    return true;
  }

  @Override
  public boolean isWaiting() {
    return queuedBytes.get() > 0 || holdsAny;
  }

  /** Makes the findings that wait for later traffic, when there will be none. */
  public void settle() {
    thread.execute(() -> resume(attempt -> true));
  }

  public void forget() {
    thread.execute(history::forgetAll);
  }

  private void take(Recorded recorded) {
    if (recorded instanceof Attempt whole) {
      // One rule reports a leak, and the others judge the next borrower by its own commands.
      Attempt own = whole.ofLastBorrower();
      for (Rule rule : rules) {
        run(new Review(rule, rule == Rule.LINGERING_WATCH ? whole : own, history, policy, events));
      }
      if (own.watches().count() < whole.watches().count()) {
        provoked.onHandOver(whole);
      }
      provoked.onAttempt(own);
      history.add(own);
      return;
    }
    if (recorded instanceof Operation write
        && write.change() == Change.YES
        && !write.wasQueued()
        && write.guard() != Guard.ITS_KEYS
        && !write.isProvoked()) {
      Attempt lone = Attempt.of(write);
      if (rules.contains(Rule.MISSING_WATCH)) {
        run(new Review(Rule.MISSING_WATCH, lone, history, policy, events));
      }
      provoked.onAttempt(lone);
    }
    history.add(recorded);
  }

  private void run(Review review) {
    try {
      review.rule.function.accept(review);
    } catch (RuntimeException bug) {
      events.onBug(bug);
    }
    if (review.isWaiting() && waitingBytes < maxWaitingBytes) {
      waiting.add(review);
      waitingBytes += review.attempt.bytes();
    }
  }

  private void resume(Predicate<Attempt> due) {
    provoked.giveUp(due);
    while (!waiting.isEmpty() && due.test(waiting.getFirst().attempt)) {
      Review review = waiting.removeFirst();
      waitingBytes -= review.attempt.bytes();
      review.endWait();
      run(review);
    }
  }
}
