package io.nilwatch.admin;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.nilwatch.command.Key;
import io.nilwatch.memory.Memory;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The fleet's answers, which all viewers share for a while: asking draws on the budget that also
 * names writers. For the admin thread only.
 */
final class SharedAnswers<T> {
  /** One page asks several. */
  private static final int MAX_QUESTIONS = Math.max(8, Memory.scaled(16));

  private static final long KEPT = SECONDS.toNanos(2);
  private static final long KEPT_PER_MEMBER = MILLISECONDS.toNanos(100);

  /** After this, what this sidecar alone knows now is worth more than the old answer. */
  private static final long STANDS_IN = MINUTES.toNanos(1);

  record Answer<T>(FleetRecord fleet, T body) {}

  private record Dated<T>(Answer<T> answer, long askedAt, long keptUntil) {}

  private static final class Question<T> {
    @Nullable CompletableFuture<Dated<T>> latest;
    @Nullable Dated<T> lastGood;
  }

  /** By digest, since a question may hold a secret. */
  private final Cache<Long, Question<T>> questions =
      Caffeine.newBuilder().maximumSize(MAX_QUESTIONS).executor(Runnable::run).build();

  private final long seed = ThreadLocalRandom.current().nextLong();
  private final LongSupplier clock;

  SharedAnswers(LongSupplier clock) {
    this.clock = clock;
  }

  /**
   * @param ask completes on the admin thread
   */
  CompletableFuture<Answer<T>> get(String text, Supplier<CompletableFuture<Answer<T>>> ask) {
    Question<T> question = questions.get(Key.utf8(text).digest(seed), any -> new Question<>());
    long now = clock.getAsLong();
    if (question.latest == null
        || question.latest.isCompletedExceptionally()
        || (question.latest.isDone() && now - question.latest.join().keptUntil >= 0)) {
      question.latest = ask.get().thenApply(answer -> keep(question, answer, now));
    }
    return question.latest.thenApply(newest -> serve(newest, question.lastGood));
  }

  private Dated<T> keep(Question<T> question, Answer<T> answer, long askedAt) {
    boolean asked = answer.fleet.problem() == null;
    long kept = KEPT + (asked ? KEPT_PER_MEMBER * answer.fleet.members().size() : 0);
    Dated<T> dated = new Dated<>(answer, askedAt, clock.getAsLong() + kept);
    question.lastGood = asked ? dated : question.lastGood;
    return dated;
  }

  private Answer<T> serve(Dated<T> newest, @Nullable Dated<T> lastGood) {
    long now = clock.getAsLong();
    Dated<T> shown = lastGood != null && now - lastGood.keptUntil < STANDS_IN ? lastGood : newest;
    long age = NANOSECONDS.toMillis(now - shown.askedAt);
    return new Answer<>(
        shown.answer.fleet.aged(age, newest.answer.fleet.problem()), shown.answer.body);
  }
}
