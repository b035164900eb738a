package io.nilwatch.rules;

import io.nilwatch.command.Key;
import io.nilwatch.command.Kind;
import io.nilwatch.event.Event.Count;
import io.nilwatch.event.EventSink;
import io.nilwatch.history.Attempt;
import io.nilwatch.history.Operation;
import io.nilwatch.rules.Finding.Step;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One rule's look at one attempt: what it may ask, and where it reports. */
final class Review {
  /** How many of an attempt's keys a rule looks at. */
  static final int MAX_KEYS = 64;

  private static final int MAX_WRITES_PER_KEY = 16;

  final Rule rule;
  final Attempt attempt;
  final History history;
  final RulePolicy policy;
  private final EventSink events;
  private boolean waiting;
  private boolean hasWaited;

  Review(Rule rule, Attempt attempt, History history, RulePolicy policy, EventSink events) {
    this.rule = rule;
    this.attempt = attempt;
    this.history = history;
    this.policy = policy;
    this.events = events;
  }

  /**
   * True at first, and the rule must then return. It is run again once the history has what
   * followed the attempt.
   */
  boolean mustWait() {
    waiting = !hasWaited;
    return waiting;
  }

  boolean isWaiting() {
    return waiting;
  }

  void endWait() {
    waiting = false;
    hasWaited = true;
  }

  /** How far back the attempt's own work can lie. */
  long since() {
    return attempt.startedAt() - History.RECENT;
  }

  /** The recent attempts of any connection on this key that ended before this one, latest first. */
  Stream<Attempt> earlierOn(Key key) {
    return history.attemptsOn(key, since()).stream()
        .filter(other -> other.endedAt() - attempt.endedAt() <= 0 && !isThis(other));
  }

  /** Those that began after this one had ended. */
  Stream<Attempt> laterOn(Key key) {
    return history.attemptsOn(key, attempt.endedAt()).stream()
        .filter(other -> other.startedAt() - attempt.endedAt() >= 0 && !isThis(other));
  }

  @SuppressWarnings("ReferenceEquality")
  private boolean isThis(Attempt other) {
    return other == attempt;
  }

  /** Runs for each of the first keys that are written, with a stale write or else the first. */
  void forEachQueuedWrite(BiConsumer<Operation, Key> action) {
    Map<Key, List<Operation>> byKey = new LinkedHashMap<>();
    for (Operation write : attempt.queued()) {
      for (Key key : write.written()) {
        if (write.wasQueued() && (byKey.size() < MAX_KEYS || byKey.containsKey(key))) {
          byKey.computeIfAbsent(key, any -> new ArrayList<>()).add(write);
        }
      }
    }
    byKey.forEach(
        (key, writes) ->
            action.accept(
                writes.stream()
                    .limit(MAX_WRITES_PER_KEY)
                    .filter(
                        it -> writes.size() == 1 || StaleWrite.find(this, it, key, true) != null)
                    .findFirst()
                    .orElse(writes.get(0)),
                key));
  }

  /**
   * The commands of any connection that may have read the key for this attempt after its {@code
   * WATCH}. Some libraries read on another connection.
   */
  Stream<Operation> readsUnder(Operation watch, Key key) {
    Operation multi = attempt.multi();
    long end = multi == null ? attempt.endedAt() : multi.answeredAt();
    return history.operationsOn(key, watch.sentAt()).stream()
        .filter(it -> it.is(Kind.PLAIN) && (it.isRead() || it.hasHiddenKeys()))
        .filter(it -> !it.isBefore(watch) && it.sentAt() - end <= 0)
        .filter(it -> !(it.wasQueued() && it.isBy(attempt.client())));
  }

  /** Whether no connection can have read the key under this watch, nor this one shortly before. */
  boolean isUnread(Operation watch, Key key) {
    return history.isComplete(key, watch.sentAt())
        && !attempt.cutShort()
        && readsUnder(watch, key).findAny().isEmpty()
        && history.operationsOn(key, since()).stream()
            .noneMatch(it -> it.isRead() && it.isBy(attempt.client()) && it.isBefore(watch));
  }

  /** An old watch may be a leak, and no concern of the connection's present borrower. */
  boolean isStale(Operation watch, Operation later) {
    return attempt.lingered()
        || later.issuedAt() - watch.answeredAt() > policy.releaseAfter().toNanos();
  }

  /**
   * Makes a finding about the attempt's client.
   *
   * @param innocent what correct code would look the same, or null if none would
   */
  void report(@Nullable Key key, String fix, @Nullable String innocent, List<Step> example) {
    report(finding(key, fix, innocent, example));
  }

  void report(@Nullable Key key, String fix, @Nullable String innocent, Step... example) {
    report(key, fix, innocent, List.of(example));
  }

  Finding finding(@Nullable Key key, String fix, @Nullable String innocent, List<Step> example) {
    return new Finding(rule, key, attempt.client(), example, fix, innocent, false);
  }

  /** A mistake that names the overwritten write if there is a proof, and otherwise possible. */
  Finding finding(
      Key key, String fix, @Nullable StaleWrite proof, String innocent, List<Step> example) {
    if (proof == null) {
      return finding(key, fix, innocent, example);
    }
    List<Step> steps = new ArrayList<>(example);
    steps.add(proof.remark());
    return finding(key, fix, null, steps).with(proof.race(key));
  }

  /** Reports the first mistake, or else the first finding, that the queued writes give. */
  void reportOneWrite(BiFunction<Operation, Key, Optional<Finding>> judge) {
    List<Finding> findings = new ArrayList<>();
    forEachQueuedWrite((write, key) -> judge.apply(write, key).ifPresent(findings::add));
    findings.stream().min(Comparator.comparing(Finding::isPossible)).ifPresent(this::report);
  }

  void report(Finding finding) {
    if (policy.ignores(finding)) {
      events.emit(Count.FINDING_IGNORED);
    } else {
      events.emit(finding);
    }
  }

  /** Takes back the possible findings on this key's pattern. */
  void withdraw(Key key) {
    events.emit(new Finding.Withdrawn(rule, key));
  }
}
