package io.nilwatch.rules;

import io.nilwatch.command.Change;
import io.nilwatch.event.EventSink;
import io.nilwatch.history.Attempt;
import io.nilwatch.history.Operation;
import io.nilwatch.note.Sameness;
import io.nilwatch.note.Site;
import io.nilwatch.rules.Finding.Step;
import io.nilwatch.rules.Provoked.Next;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Follows each attempt that got a provoked nil, until it is clear what its code did next. */
final class ProvokedLoops {
  private static final int MAX_STEPS = 8;

  private record Open(Attempt attempt, List<Operation> sideWrites) {}

  private final History history;
  private final EventSink events;

  /** At most {@link Provoked#MOST}, oldest first. */
  private final List<Open> open = new ArrayList<>();

  ProvokedLoops(History history, EventSink events) {
    this.history = history;
    this.events = events;
  }

  void onAttempt(Attempt attempt) {
    if (attempt.provoked() != null) {
      open.add(new Open(attempt, sideWritesOf(attempt)));
    } else {
      close(attempt, provoked -> nextAfter(provoked, attempt));
    }
  }

  /** For an attempt whose first borrower left its watch to the next. */
  void onHandOver(Attempt attempt) {
    close(attempt, provoked -> isRetryOf(provoked, attempt) ? Next.LEFT_OPEN : null);
  }

  private void close(Attempt later, Function<Attempt, @Nullable Next> after) {
    for (Iterator<Open> each = open.iterator(); each.hasNext(); ) {
      Open loop = each.next();
      Next next = later.startedAt() - loop.attempt.endedAt() < 0 ? null : after.apply(loop.attempt);
      if (next != null) {
        each.remove();
        List<Operation> again = sideWritesOf(later);
        emit(loop, next, first -> again.stream().anyMatch(it -> repeats(it, first)));
      }
    }
  }

  /** Null if the later attempt is other work, or has lost to a real rival. */
  private static @Nullable Next nextAfter(Attempt provoked, Attempt later) {
    if (!later.isGuarded()) {
      boolean writesAgain =
          later.writes().anyMatch(write -> write.hasRun() && isRepeatOf(provoked, write));
      return writesAgain ? Next.UNGUARDED : null;
    }
    if (!isRetryOf(provoked, later)) {
      return null;
    }
    return switch (later.ending()) {
      case NIL -> null;
      case COMMITTED -> Next.RETRIED;
      case LINGERING, STILL_IN_MULTI, CLOSED -> Next.LEFT_OPEN;
      default -> Next.WITHDREW;
    };
  }

  /** Whether the later attempt watches the same key for the same piece of work. */
  static boolean isRetryOf(Attempt aborted, Attempt later) {
    Operation watch = aborted.watches().findFirst().orElse(null);
    Operation again = later.watches().findFirst().orElse(null);
    if (watch == null || again == null || aborted.watched().stream().noneMatch(later::isWatching)) {
      return false;
    }
    Site site = watch.note().site();
    Site siteAgain = again.note().site();
    if (site == null || siteAgain == null) {
      return !isOtherCall(watch, again)
          && (later.queued().isEmpty() || later.commands().equals(aborted.commands()));
    }
    return site.sharesFunctionWith(siteAgain)
        && (!isOtherCall(watch, again) || goesOnAlike(aborted, later));
  }

  /**
   * Asynchronous code loses the callers that do not await it, so a first {@code WATCH} can have
   * more of them than its retry. From the first reply on, the two have the same.
   */
  private static boolean goesOnAlike(Attempt aborted, Attempt later) {
    Set<Site> sites = sitesOf(aborted).collect(Collectors.toSet());
    return Callers.areOfOneCaller(aborted.first(), later.first())
        && sitesOf(later).anyMatch(sites::contains);
  }

  private static Stream<Site> sitesOf(Attempt attempt) {
    return Stream.concat(attempt.before().stream(), attempt.queued().stream())
        .flatMap(it -> Stream.ofNullable(it.note().site()));
  }

  /** The same line is reached through other callers by other work, unless it calls itself. */
  private static boolean isOtherCall(Operation first, Operation again) {
    Site site = first.note().site();
    Site siteAgain = again.note().site();
    return Callers.compare(first, again) == Sameness.DIFFERENT
        || (site != null
            && siteAgain != null
            && site.innermost().equals(siteAgain.innermost())
            && !site.equals(siteAgain)
            && siteAgain.frames().stream().skip(1).noneMatch(site.innermost()::isInFunctionOf));
  }

  /**
   * Whether this seems the aborted attempt's own write once more: by its values, or by its line.
   */
  static boolean isRepeatOf(Attempt aborted, Operation write) {
    return repeatedBy(aborted, write).findAny().isPresent();
  }

  /**
   * A later call from the same line may take another path, with no read or no watch, and be right
   * to. It would be another request's, or have other values.
   */
  static boolean isSureRepeatOf(Attempt aborted, Operation write) {
    return repeatedBy(aborted, write)
        .anyMatch(it -> write.hasArgumentsOf(it) || Callers.compare(it, write) == Sameness.SAME);
  }

  private static Stream<Operation> repeatedBy(Attempt aborted, Operation write) {
    if (!Callers.seemOne(aborted.first(), write)
        || RetryWithoutWatch.isSecondCaller(aborted, write)) {
      return Stream.empty();
    }
    Site site = write.note().site();
    return aborted.queued().stream()
        .filter(it -> repeats(write, it) && !isOtherCall(it, write))
        .filter(it -> write.hasArgumentsOf(it) || (site != null && site.equals(it.note().site())));
  }

  private static boolean repeats(Operation again, Operation first) {
    return again.command().name().equals(first.command().name())
        && !first.written().isEmpty()
        && again.written().equals(first.written());
  }

  /** With an agent, also those that its caller made on other connections. */
  private List<Operation> sideWritesOf(Attempt attempt) {
    return history
        .latest(attempt.startedAt(), Operation.class)
        .filter(it -> !it.wasQueued() && it.change() != Change.NO)
        .filter(it -> Callers.seemOne(it, attempt.first()) && attempt.first().isBefore(it))
        .limit(MAX_STEPS)
        .toList();
  }

  /** Takes those that are due to have given up. */
  void giveUp(Predicate<Attempt> due) {
    while (!open.isEmpty() && due.test(open.get(0).attempt)) {
      emit(open.remove(0), Next.GAVE_UP, any -> false);
    }
  }

  boolean isEmpty() {
    return open.isEmpty();
  }

  private void emit(Open loop, Next next, Predicate<Operation> repeated) {
    Attempt attempt = loop.attempt;
    events.emit(
        new Provoked(
            attempt.client(),
            Step.of(attempt.watches().findFirst().orElse(attempt.first())),
            attempt.queued().stream().limit(MAX_STEPS).map(Step::of).toList(),
            next,
            loop.sideWrites.stream().filter(repeated).map(Step::of).toList(),
            attempt.endedAt()));
  }
}
