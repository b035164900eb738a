package io.nilwatch.rules;

import io.nilwatch.command.Key;
import io.nilwatch.command.KeyPattern;
import io.nilwatch.history.Attempt;
import io.nilwatch.history.Attempt.Ending;
import io.nilwatch.history.Operation;
import io.nilwatch.history.Operation.Guard;
import io.nilwatch.rules.Finding.Step;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;

/**
 * Compares what an aborted attempt read with what its retry reads.
 *
 * <p>One equal pair proves little: a real change may have come between the first {@code WATCH} and
 * its read. Three equal reads in a row enclose the whole of the second attempt, and its nil.
 */
final class FalseConflict {
  private static final String SPLIT_HASH =
      "WATCH guards the whole hash, and the fields that this loop reads are not the ones that"
          + " change. Split the hot field out of the hash into a key of its own.";
  private static final String SPLIT_KEY =
      "WATCH guards the whole key, and the part that this loop reads is not the one that changes."
          + " Split that part out into a key of its own, or do the update in a script.";
  private static final String SAME_VALUE =
      "Any write aborts a watcher, even one that changes nothing. Stop rewriting the same value, and"
          + " refresh the key's expiry less often.";
  private static final String EARLY_WRITE =
      "The data may really have changed, between the first WATCH and the read that followed it.";

  /** What has been seen of one key pattern. */
  static final class Learnt {
    boolean sawRealConflict;
    boolean suspected;
  }

  private FalseConflict() {}

  static void find(Review review) {
    Attempt retry = review.attempt;
    List<Operation> reads = retry.ending().isOver() ? readsOf(retry) : List.of();
    if (reads.isEmpty()) {
      return;
    }
    Operation read = narrowest(reads);
    Key key = read.keys().stream().filter(retry::isWatching).findFirst().orElseThrow();
    List<List<Operation>> aborted =
        review
            .earlierOn(key)
            .filter(it -> it.isBy(retry.client()))
            .takeWhile(
                it -> it.ending() == Ending.NIL && review.history.isComplete(key, it.startedAt()))
            .takeWhile(it -> it.provoked() == null)
            .map(FalseConflict::readsOf)
            .takeWhile(theirs -> questions(theirs).equals(questions(reads)))
            .limit(2)
            .toList();
    if (aborted.isEmpty()) {
      return;
    }
    Learnt learnt = review.history.conflicts.get(KeyPattern.of(key), pattern -> new Learnt());
    long equal =
        aborted.stream().takeWhile(theirs -> answers(theirs).equals(answers(reads))).count();
    if (equal == 0) {
      learnt.sawRealConflict = true;
      if (learnt.suspected) {
        learnt.suspected = false;
        review.withdraw(key);
      }
    } else if (equal > 1 || !learnt.sawRealConflict) {
      learnt.suspected = true;
      Step watch = Step.ofWatch(review.attempt, key);
      Step same = Step.remark("the same reply");
      review.report(
          key,
          fixFor(read),
          equal > 1 ? null : EARLY_WRITE,
          watch,
          Step.of(read),
          Step.MULTI,
          Step.NIL,
          watch,
          Step.of(read),
          same);
    }
  }

  /** The reads of its watched keys, or none unless they show all that it went by. */
  private static List<Operation> readsOf(Attempt attempt) {
    List<Operation> reads =
        attempt
            .reads()
            .filter(
                it ->
                    it.guard() == Guard.ITS_KEYS
                        && it.keys().stream().anyMatch(attempt::isWatching))
            .toList();
    Set<Key> unread = new HashSet<>(attempt.watched());
    reads.forEach(read -> read.keys().forEach(unread::remove));
    // A key that was absent can abort a transaction only by really being written.
    boolean absent =
        reads.stream().anyMatch(it -> it.missed() && (readsWholeKey(it) || it.is("EXISTS")));
    return attempt.isKnownInFull() && unread.isEmpty() && !absent ? reads : List.of();
  }

  private static List<Long> questions(List<Operation> reads) {
    return reads.stream().map(read -> Idiom.argumentsOf(read).digest()).toList();
  }

  private static List<Long> answers(List<Operation> reads) {
    return reads.stream().map(read -> Objects.requireNonNull(read.reply()).digest()).toList();
  }

  /** A read of a key that is never read whole, if there is one: the likeliest false conflict. */
  private static Operation narrowest(List<Operation> reads) {
    List<Operation> whole = reads.stream().filter(FalseConflict::readsWholeKey).toList();
    return reads.stream()
        .filter(
            read -> whole.stream().noneMatch(other -> read.keys().stream().allMatch(other::names)))
        .findFirst()
        .orElseGet(() -> whole.get(0));
  }

  private static boolean readsWholeKey(Operation read) {
    return read.is("GET", "MGET", "HGETALL", "HVALS", "SMEMBERS", "DUMP");
  }

  private static String fixFor(Operation read) {
    if (readsWholeKey(read)) {
      return SAME_VALUE;
    }
    return read.is("HGET", "HMGET", "HEXISTS", "HSTRLEN") ? SPLIT_HASH : SPLIT_KEY;
  }
}
