package io.nilwatch.rules;

import io.nilwatch.command.Key;
import io.nilwatch.rules.Finding.Step;
import io.nilwatch.session.Outcome;
import io.nilwatch.session.Window;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Names the one command that does a loop's work. Every idiom starts as a candidate for a key
 * pattern, and a single attempt that does not fit rules it out, even after it was reported.
 */
final class AtomicAlternative extends Sampler {
  private static final int ATTEMPTS_TO_AGREE = 20;
  private static final int VALUES_TO_SEE = 3;

  /** What has been seen of one key pattern. */
  static final class History {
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

  AtomicAlternative(RuleContext context) {
    super(Rule.ATOMIC_ALTERNATIVE, context);
  }

  @Override
  boolean wantsSample() {
    return context.shared.idiomSamples.take(context.now);
  }

  /** A rare decline would slip between the samples, and it shows without looking at any data. */
  @Override
  void onUnsampled(Window window, Outcome ending) {
    if (ending == Outcome.DISCARDED && window.keys().size() == 1) {
      Key key = window.keys().iterator().next();
      History history = context.shared.idioms.find(key);
      if (history != null) {
        history.candidates.removeIf(idiom -> !idiom.isConditional());
        withdrawIfRuledOut(history, key);
      }
    }
  }

  @Override
  void onSample(Sample sample) {
    Key key = sample.firstKey();
    History history = context.shared.idioms.of(key);
    List<Operation> writes = sample.outcome == Outcome.DISCARDED ? List.of() : sample.queued;
    Operation read = sample.reads.size() == 1 ? sample.reads.get(0) : null;
    Operation write = writes.size() == 1 ? writes.get(0) : null;
    boolean simple =
        sample.isWhole()
            && sample.watched.size() == 1
            && (writes.isEmpty() || (write != null && write.keys.equals(List.of(key))));
    if (!simple || read == null || read.reply == null || !read.keys.equals(List.of(key))) {
      history.candidates.clear();
    } else {
      learn(history, read, read.reply, write);
    }
    withdrawIfRuledOut(history, key);
    if (read != null && history.write != null) {
      reportIfAgreed(history, key, read, Step.of(history.write, key));
    }
  }

  private static void learn(
      History history, Operation read, SampledValue found, @Nullable Operation write) {
    history.candidates.removeIf(
        idiom -> {
          double measure = idiom.measure(read, found, write);
          return measure != history.constants.computeIfAbsent(idiom, first -> measure);
        });
    history.valuesRead +=
        history.valuesRead < VALUES_TO_SEE && found.digest() != history.lastRead ? 1 : 0;
    history.lastRead = found.digest();
    history.attempts = Math.min(history.attempts + 1, ATTEMPTS_TO_AGREE);
    if (write == null) {
      history.declines = true;
      return;
    }
    history.write = write.command;
    SampledValue score = write.argument(2);
    double rise = score == null ? Double.NaN : score.decimal() - found.decimal();
    if (!Double.isNaN(rise)) {
      history.riseVaries |= !Double.isNaN(history.lastRise) && rise != history.lastRise;
      history.lastRise = rise;
    }
  }

  private void withdrawIfRuledOut(History history, Key key) {
    if (history.reported != null && !history.candidates.contains(history.reported)) {
      history.reported = null;
      context.shared.events.onFindingWithdrawn(rule, key);
    }
  }

  private void reportIfAgreed(History history, Key key, Operation read, Step write) {
    for (Idiom idiom : history.candidates) {
      if (history.attempts == ATTEMPTS_TO_AGREE
          && isShown(idiom, history)
          && idiom.isOn(context.server.get())) {
        history.reported = idiom;
        Step watch = Step.of("WATCH", key);
        report(
            key,
            idiom.fix,
            idiom.innocentReading,
            false,
            watch,
            read.step(),
            Step.MULTI,
            write,
            Step.EXEC);
        return;
      }
    }
  }

  /** Whether the attempts give evidence for a candidate, beyond not ruling it out. */
  private static boolean isShown(Idiom idiom, History history) {
    return switch (idiom) {
      case INCRBY, HINCRBY, SET_GET -> history.valuesRead == VALUES_TO_SEE;
      case SET_NX, SET_XX, HSETNX -> history.declines;
      case ZADD_GT -> history.declines && history.riseVaries;
      // It still retries, so it waits until every command that does not is ruled out.
      case SET_IFEQ -> history.candidates.size() == 1;
      // A lock's holder nearly always finds its own token, so no decline is needed.
      case DELEX, DELIFEQ -> true;
    };
  }
}
