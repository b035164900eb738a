package io.nilwatch.rules;

import io.nilwatch.command.Change;
import io.nilwatch.command.Key;
import io.nilwatch.command.KeyPart;
import io.nilwatch.command.Kind;
import io.nilwatch.history.Attempt;
import io.nilwatch.history.Attempt.Ending;
import io.nilwatch.history.Details;
import io.nilwatch.history.Operation;
import io.nilwatch.history.Operation.Guard;
import io.nilwatch.note.Sameness;
import io.nilwatch.note.Site;
import io.nilwatch.rules.Finding.Step;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The one proof of a lost update: a connection read a key, another caller changed what it read, and
 * the first then wrote the same part of the key, although no connection had read it again.
 *
 * @param known whether an agent shows that the read and the write are one caller's, on whichever
 *     connections. Then only that caller's reads count as reading it again. See {@link #isOneWork}.
 */
record StaleWrite(Operation read, Operation overwritten, Operation write, boolean known) {
  /** After one of these the earlier write still counts. */
  private static final Set<String> ADDING =
      Set.of(
          "INCR",
          "INCRBY",
          "INCRBYFLOAT",
          "DECR",
          "DECRBY",
          "HINCRBY",
          "HINCRBYFLOAT",
          "ZINCRBY",
          "PFADD");

  /** These put something in the place of what the key held, whatever that was. */
  private static final Set<String> REPLACING =
      Set.of(
          "SET", "SETEX", "PSETEX", "GETSET", "MSET", "HSET", "HMSET", "LSET", "RESTORE", "DEL",
          "UNLINK");

  /** These can undo an earlier write too, which a push, a pop or a new expiry does not. */
  private static final Set<String> UNDOING =
      Set.of("HDEL", "SREM", "ZREM", "ZADD", "LTRIM", "SETBIT");

  /** These tell only whether something is there, and not what its value is. */
  private static final Set<String> PRESENCE = Set.of("EXISTS", "TYPE", "TOUCH", "HEXISTS");

  private static final Set<String> REMOVING =
      Set.of("DEL", "UNLINK", "GETDEL", "HDEL", "SREM", "ZREM");

  private static final int MAX_READS = 8;

  static boolean adds(Operation write) {
    return ADDING.contains(write.command().name());
  }

  static boolean replaces(Operation write) {
    return REPLACING.contains(write.command().name())
        && write.change() == Change.YES
        && !write.isConditional();
  }

  /** Whatever its reply. */
  static boolean mayUndo(Operation write) {
    return REPLACING.contains(write.command().name()) || UNDOING.contains(write.command().name());
  }

  /** To find nothing there is to know all that there is to know. */
  static boolean hidesValue(Operation read) {
    return PRESENCE.contains(read.command().name()) && !read.missed();
  }

  /** Whether a connection's earlier reads of the key have served their purpose with this. */
  static boolean usesReads(Operation own) {
    return !own.written().isEmpty() && own.command().part() != KeyPart.EXPIRY;
  }

  /** For a connection that has one caller at a time. */
  static @Nullable StaleWrite find(Review review, Operation write, Key key) {
    return find(review, write, key, false);
  }

  /**
   * Null if there is none, or the history cannot show that there is.
   *
   * @param shared whether two callers are known to use the connection at once, so that its own
   *     earlier writes are the other's
   */
  static @Nullable StaleWrite find(Review review, Operation write, Key key, boolean shared) {
    List<Operation> earlier = earlier(review, write, key);
    Stream<Operation> byAgent = ofCaller(earlier, write).filter(it -> Callers.areOne(it, write));
    StaleWrite known = among(review, earlier, byAgent, write, key, true);
    if (known != null || write.change() == Change.NO) {
      return known;
    }
    Stream<Operation> byConnection =
        earlier.stream()
            .filter(it -> it.isBy(write.client()) && !Callers.areTwo(it, write))
            .takeWhile(it -> shared || !usesReads(it));
    return among(review, earlier, byConnection, write, key, false);
  }

  /**
   * Where layers of code load and save, the two sites share no function. Then only a rival that
   * went from the same read to the same write links them, and that proves nothing.
   */
  static @Nullable StaleWrite findAcrossLayers(Review review, Operation write, Key key) {
    List<Operation> earlier = earlier(review, write, key);
    StaleWrite stale = among(review, earlier, ofCaller(earlier, write), write, key, true);
    return stale != null && stale.racedItself(review, key) ? stale : null;
  }

  /** The commands on the key before the write, latest first. None if it cannot be stale. */
  private static List<Operation> earlier(Review review, Operation write, Key key) {
    if (!write.hasRun()
        || !write.command().isMeantToChange()
        || write.isConditional()
        || adds(write)
        || review.attempt.cutShort()) {
      return List.of();
    }
    return review.history.operationsOn(key, review.since()).stream()
        .filter(it -> it.is(Kind.PLAIN) && it.database() == write.database())
        .filter(it -> !it.isBy(write.client()) || (it.isBefore(write) && !it.ranWith(write)))
        .toList();
  }

  private static Stream<Operation> ofCaller(List<Operation> earlier, Operation write) {
    return earlier.stream()
        .filter(it -> it.isBefore(write) && Callers.areOfOneCaller(it, write))
        .takeWhile(it -> !usesReads(it));
  }

  /** Both lists have the latest first. */
  private static @Nullable StaleWrite among(
      Review review,
      List<Operation> earlier,
      Stream<Operation> own,
      Operation write,
      Key key,
      boolean known) {
    boolean undoes =
        replaces(write)
            || (UNDOING.contains(write.command().name()) && write.change() != Change.NO);
    List<Operation> reads =
        own.filter(it -> it.isRead() && it.canInform(write) && surelyTouches(write, it))
            // Where nothing is undone, only a watch shows that the write depends on the read.
            .filter(it -> undoes || it.guard() == Guard.ITS_KEYS)
            .limit(MAX_READS)
            .toList();
    for (Operation read : reads) {
      Operation rival =
          earlier.stream()
              .filter(it -> read.isBefore(it) && it.isBefore(write))
              .filter(it -> spoils(it, read) && surelyTouches(write, it) && it.writes(key))
              .filter(it -> !putsBack(it, read, earlier))
              .findFirst()
              .orElse(null);
      if (rival != null
          && earlier.stream()
              .filter(it -> !known || !Callers.isHiddenFrom(it, write))
              .noneMatch(it -> rereads(it, read, rival, write))
          && !isNoticed(review, rival)
          && review.history.isComplete(key, read.sentAt())) {
        return new StaleWrite(read, rival, write, known);
      }
    }
    return null;
  }

  private static boolean spoils(Operation change, Operation read) {
    // No reply shows that a member which was there has got a new score.
    boolean changed =
        change.change() == Change.YES
            || (change.is("ZADD", "ZINCRBY")
                && change.change() == Change.MAYBE
                && !change.isConditional()
                && !read.missed());
    return changed
        && surelyTouches(change, read)
        && (!hidesValue(read) || change.isProvoked() || REMOVING.contains(change.command().name()));
  }

  /** Whether it only repeats the write that made what was read, which is then still true. */
  private static boolean putsBack(Operation change, Operation read, List<Operation> earlier) {
    return replaces(change)
        && !read.missed()
        && earlier.stream()
            .filter(it -> !read.isBefore(it) && !it.isRead())
            .findFirst()
            .filter(it -> it.isBefore(read) && it.hasArgumentsOf(change))
            .isPresent();
  }

  /** Whether the attempt has since read something that changed with it, such as a version. */
  private static boolean isNoticed(Review review, Operation rival) {
    return review
        .attempt
        .reads()
        .filter(read -> read.guard() == Guard.ITS_KEYS && rival.isBefore(read) && !hidesValue(read))
        .flatMap(read -> read.keys().stream().map(key -> Map.entry(key, read)))
        .limit(Review.MAX_KEYS)
        .anyMatch(
            read ->
                review.history.operationsOn(read.getKey(), rival.sentAt()).stream()
                    .filter(it -> it.equals(rival) || it.ranWith(rival))
                    .anyMatch(it -> it.writes(read.getKey()) && mayTouch(it, read.getValue())));
  }

  private static boolean rereads(
      Operation other, Operation read, Operation rival, Operation write) {
    return (other.isRead() || other.hasHiddenKeys())
        && !other.isBefore(rival)
        && other.canInform(write)
        && mayRead(other, read);
  }

  /** Whether the one command may learn again what the other did. */
  static boolean mayRead(Operation again, Operation read) {
    boolean sameKind =
        (again.command().part() == KeyPart.EXPIRY) == (read.command().part() == KeyPart.EXPIRY);
    boolean enough = PRESENCE.contains(read.command().name()) || !hidesValue(again);
    return again.hasHiddenKeys() || (sameKind && enough && !areApart(again, read));
  }

  /** Whether a write may change what the other command reads or writes. */
  static boolean mayTouch(Operation write, Operation other) {
    KeyPart part = write.command().part();
    return other.command().part() == KeyPart.EXPIRY
        ? part == KeyPart.EXPIRY || part == KeyPart.WHOLE
        : part != KeyPart.EXPIRY && !areApart(write, other);
  }

  private static boolean surelyTouches(Operation write, Operation other) {
    return fieldsOf(write) != null && fieldsOf(other) != null && mayTouch(write, other);
  }

  /** Whether they are known to name different fields or members. */
  static boolean areApart(Operation one, Operation other) {
    Set<Key> fields = fieldsOf(one);
    Set<Key> others = fieldsOf(other);
    return fields != null
        && others != null
        && !fields.isEmpty()
        && !others.isEmpty()
        && Collections.disjoint(fields, others);
  }

  private static @Nullable Set<Key> fieldsOf(Operation operation) {
    Details details = operation.details();
    return operation.isProvoked() ? Set.of() : details == null ? null : details.fields();
  }

  /**
   * Whether an agent shows that the write was made for the same work as the read. With no trace, a
   * thread may have read for one job and written for the next, from one function. Then it takes a
   * rival on the same two lines, or a watch which its caller has not itself finished with.
   */
  boolean isOneWork(Review review, Key key) {
    if (!known || !Callers.areOne(read, write)) {
      return false;
    }
    if (Callers.compare(read, write) == Sameness.SAME || racedItself(review, key)) {
      return true;
    }
    Attempt ended =
        review
            .earlierOn(key)
            .filter(
                it -> it.watches().anyMatch(own -> own.names(key) && Callers.areOne(own, write)))
            .findFirst()
            .orElse(null);
    if (ended == null) {
      return LostWatch.ownWatchOf(review, this, key) != null;
    }
    boolean shared =
        ended.before().stream().anyMatch(it -> it.note().isOfOtherCaller(write.note()));
    boolean onlyRead = ended.queued().contains(read) && ended.writes().findAny().isEmpty();
    return shared
        || onlyRead
        || (ended.ending() == Ending.NIL && ProvokedLoops.isSureRepeatOf(ended, write));
  }

  /** Whether another caller went from the same read to the same write at the same time. */
  private boolean racedItself(Review review, Key key) {
    return isSameCode(overwritten, write)
        && review.history.operationsOn(key, review.since()).stream()
            .filter(it -> it.note().isOfSameCaller(overwritten.note()))
            .anyMatch(it -> it.canInform(overwritten) && isSameCode(it, read));
  }

  private static boolean isSameCode(Operation rival, Operation own) {
    Site site = own.note().site();
    return rival.note().isOfOtherCaller(own.note())
        && rival.command().equals(own.command())
        && site != null
        && site.equals(rival.note().site());
  }

  /** Whether the overwritten write followed a read, on its own connection, of the same version. */
  boolean rivalReadItToo(Review review, Key key) {
    return review.history.operationsOn(key, review.since()).stream()
        .filter(it -> it.isBy(overwritten.client()) && it.isRead() && it.canInform(overwritten))
        .anyMatch(it -> it.database() == read.database() && mayRead(it, read));
  }

  /**
   * Whether the write replaces all that was read. A caller that loads a record and sets some of its
   * fields may have read it for the others, and taken these from the clock, say.
   */
  static boolean replacesAllOf(Operation write, Operation read) {
    Set<Key> asked = fieldsOf(read);
    Set<Key> set = fieldsOf(write);
    return asked != null
        && set != null
        && (set.isEmpty() || (!asked.isEmpty() && set.containsAll(asked)));
  }

  Finding.Race race(Key key) {
    return new Finding.Race(Step.of(read, key), Step.of(overwritten, key), Step.of(write, key));
  }

  Step remark() {
    return Step.remark(
        overwritten.isProvoked()
            ? "this would have overwritten a real rival's write"
            : "this overwrote another caller's " + overwritten.command().name());
  }
}
