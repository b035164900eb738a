package io.nilwatch.rules;

import io.nilwatch.command.Key;
import io.nilwatch.command.Kind;
import io.nilwatch.history.Attempt;
import io.nilwatch.history.Attempt.Ending;
import io.nilwatch.history.Operation;
import io.nilwatch.rules.Finding.Step;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A watch on a key that nobody uses never fires. Correct code also watches keys that it does not
 * touch, so there must be a key in use that the watch was evidently meant for. Only a commit is
 * reported: a nil shows that the watch does guard something.
 */
final class WrongKey {
  private static final String FIX_PREFIX =
      "Watch the key under the name that the other commands use. If the client adds a key prefix,"
          + " make it treat WATCH like them.";
  private static final String FIX_GLOB = "WATCH takes no patterns. Name each key.";
  private static final String FIX_DATABASE =
      "Select the database before WATCH, and watch, read and write the key in that one.";
  private static final String STANDS_GUARD =
      "The watched key may be a lock or a version that every writer of the other key also changes.";
  private static final String LEAK =
      "The watch is old, so it may be another caller's leak, and no part of this transaction.";
  private static final String TWO_KEYS =
      "The two databases may be meant to hold different keys of this name.";

  private WrongKey() {}

  static void find(Review review) {
    Attempt attempt = review.attempt;
    if (attempt.ending() != Ending.COMMITTED) {
      return;
    }
    for (Key key : attempt.watched().stream().limit(Review.MAX_KEYS).toList()) {
      Operation watch = attempt.watches().filter(it -> it.names(key)).findFirst().orElseThrow();
      if (attempt.queues(key)) {
        compareDatabases(review, watch, key);
      } else if (review.isUnread(watch, key)) {
        review.reportOneWrite((write, other) -> compareNames(review, watch, key, write, other));
      }
    }
  }

  private static void compareDatabases(Review review, Operation watch, Key key) {
    Operation write =
        review.attempt.queued().stream().filter(it -> it.writes(key)).findFirst().orElse(null);
    List<Operation> reads =
        review.history.operationsOn(key, review.since()).stream()
            .filter(it -> it.isRead() && !it.wasQueued())
            .toList();
    if (write == null
        || !review.history.isComplete(key, watch.sentAt())
        || reads.stream().anyMatch(read -> review.attempt.watchOn(key, read.database()) != null)) {
      return;
    }
    Step select = Step.of("SELECT " + watch.database(), null);
    Step watched = Step.of(watch, key);
    if (review.attempt.watchOn(key, write.database()) == null) {
      Step other = Step.of("SELECT " + write.database(), null);
      review.report(
          key, FIX_DATABASE, TWO_KEYS, select, watched, other, Step.MULTI, Step.of(write, key));
    } else if (!reads.isEmpty()) {
      Step remark = Step.remark("the key is read only in database " + reads.get(0).database());
      review.report(
          key, FIX_DATABASE, TWO_KEYS, remark, select, watched, Step.MULTI, Step.of(write, key));
    }
  }

  /** Any name can be that of a parent, so only a pattern that nobody uses as a key is certain. */
  private static Optional<Finding> compareNames(
      Review review, Operation watch, Key watched, Operation write, Key key) {
    Resemblance resemblance = Resemblance.between(watched, key);
    if (resemblance == null || review.attempt.watchOn(key, write.database()) != null) {
      return Optional.empty();
    }
    Operation read =
        Stream.concat(review.attempt.reads(), review.readsUnder(watch, key))
            .filter(it -> it.names(key) && it.isBy(write.client()) && it.canInform(write))
            .findFirst()
            .orElse(null);
    if (resemblance == Resemblance.LOOSE_PREFIX && read == null) {
      return Optional.empty();
    }
    boolean glob = resemblance == Resemblance.GLOB;
    boolean proven = glob && watched.latin1().contains("*");
    boolean inUse =
        review.history.operationsOn(watched, review.since()).stream()
            .anyMatch(it -> !it.is(Kind.WATCH));
    String innocent = !proven || inUse ? STANDS_GUARD : review.isStale(watch, write) ? LEAK : null;
    List<Step> example = new ArrayList<>(List.of(Step.of(watch, watched)));
    if (read != null) {
      example.add(Step.of(read, key));
    }
    example.addAll(List.of(Step.MULTI, Step.of(write, key)));
    String fix = glob ? FIX_GLOB : FIX_PREFIX;
    return Optional.of(review.finding(key, fix, innocent, example).at(watch));
  }
}
