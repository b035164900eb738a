package io.nilwatch.rules;

import io.nilwatch.command.Key;
import io.nilwatch.command.KeyPattern;
import io.nilwatch.command.Kind;
import io.nilwatch.history.Attempt;
import io.nilwatch.history.Attempt.Ending;
import io.nilwatch.history.Operation;
import io.nilwatch.history.ReadValue;
import io.nilwatch.rules.Finding.Step;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Names the one command that does a loop's work. Every idiom starts as a candidate for a key
 * pattern, and a single attempt that does not fit rules it out, even after it was reported.
 */
final class AtomicAlternative {
  private static final int ATTEMPTS_TO_AGREE = 20;
  private static final int VALUES_TO_SEE = 3;

  /** What has been seen of one key pattern. */
  static final class Learnt {
    final Set<Idiom> candidates = EnumSet.allOf(Idiom.class);
    final Map<Idiom, Double> constants = new EnumMap<>(Idiom.class);
    int attempts;
    boolean declines;
    @Nullable String write;
    int valuesRead;
    long lastRead;

    /** A score that rises by the same step up to a limit is not a maximum. */
    double lastRise = Double.NaN;

    boolean riseVaries;
    @Nullable Idiom reported;
  }

  private AtomicAlternative() {}

  static void find(Review review) {
    Attempt attempt = review.attempt;
    boolean declined = attempt.ending() == Ending.WITHDRAWN;
    List<Key> watched = attempt.watched();
    if (watched.isEmpty() || !(declined || attempt.wasExecuted())) {
      return;
    }
    Key key = watched.get(0);
    Learnt learnt = review.history.idioms.get(KeyPattern.of(key), pattern -> new Learnt());
    List<Operation> reads = attempt.before().stream().filter(it -> it.is(Kind.PLAIN)).toList();
    List<Operation> writes = declined ? List.of() : attempt.queued();
    List<Key> alone = List.of(key);
    if (!watched.equals(alone)
        || reads.size() != 1
        || writes.size() > 1
        || !reads.get(0).isRead()
        || !Stream.concat(reads.stream(), writes.stream())
            .allMatch(it -> it.keys().equals(alone))) {
      learnt.candidates.clear();
    } else if (attempt.isKnownInFull() && writes.stream().allMatch(it -> it.details() != null)) {
      learn(learnt, reads.get(0), writes.isEmpty() ? null : writes.get(0));
    } else if (declined) {
      // A rare decline would slip between the samples, and it shows without looking at any data.
      learnt.candidates.removeIf(idiom -> !idiom.isConditional());
    }
    if (learnt.reported != null && !learnt.candidates.contains(learnt.reported)) {
      learnt.reported = null;
      review.withdraw(key);
    }
    for (Idiom idiom : learnt.candidates) {
      if (learnt.write != null && isShown(idiom, learnt) && idiom.isOn(attempt.server())) {
        learnt.reported = idiom;
        Step write = Step.of(learnt.write, key);
        review.report(
            key,
            idiom.fix,
            idiom.innocentReading,
            Step.ofWatch(review.attempt, key),
            Step.of(reads.get(0)),
            Step.MULTI,
            write,
            Step.EXEC);
        return;
      }
    }
  }

  private static void learn(Learnt learnt, Operation read, @Nullable Operation write) {
    ReadValue found = Objects.requireNonNull(read.reply());
    learnt.candidates.removeIf(
        idiom -> {
          double measure = idiom.measure(read, found, write);
          return measure != learnt.constants.computeIfAbsent(idiom, first -> measure);
        });
    learnt.valuesRead +=
        learnt.valuesRead < VALUES_TO_SEE && found.digest() != learnt.lastRead ? 1 : 0;
    learnt.lastRead = found.digest();
    learnt.attempts = Math.min(learnt.attempts + 1, ATTEMPTS_TO_AGREE);
    if (write == null) {
      learnt.declines = true;
      return;
    }
    learnt.write = write.command().name();
    ReadValue score = Idiom.argumentsOf(write).argument(2);
    double rise = score == null ? Double.NaN : score.decimal() - found.decimal();
    if (!Double.isNaN(rise)) {
      learnt.riseVaries |= !Double.isNaN(learnt.lastRise) && rise != learnt.lastRise;
      learnt.lastRise = rise;
    }
  }

  /** Whether the attempts give evidence for a candidate, beyond not ruling it out. */
  private static boolean isShown(Idiom idiom, Learnt learnt) {
    return learnt.attempts == ATTEMPTS_TO_AGREE
        && switch (idiom) {
          case INCRBY, HINCRBY, SET_GET -> learnt.valuesRead == VALUES_TO_SEE;
          case SET_NX, SET_XX, HSETNX -> learnt.declines;
          case ZADD_GT -> learnt.declines && learnt.riseVaries;
          // It still retries, so it waits until every command that does not is ruled out.
          case SET_IFEQ -> learnt.candidates.size() == 1;
          // A lock's holder nearly always finds its own token, so no decline is needed.
          case DELEX, DELIFEQ -> true;
        };
  }
}
