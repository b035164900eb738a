package io.nilwatch.rules;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.nilwatch.command.Key;
import io.nilwatch.history.Attempt;
import io.nilwatch.history.Operation;
import io.nilwatch.history.Recorded;
import io.nilwatch.session.Client;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The latest commands and attempts of all connections, by key. It has bounds, so a rule that relies
 * on something not having happened asks {@link #isComplete} first.
 */
public final class History {
  /** Commands further apart than this are not taken to be one piece of work. */
  public static final long RECENT = TimeUnit.SECONDS.toNanos(5);

  /** A rule that has waited still looks back from its attempt. */
  private static final long KEPT = 3 * RECENT;

  private static final int MAX_PER_KEY = 256;
  private static final int MAX_PATTERNS = 1024;
  private static final int BYTES_PER_KEY = 192;

  /** Both lists have the oldest first. */
  private static final class OnKey {
    final ArrayDeque<Operation> operations = new ArrayDeque<>(2);
    final ArrayDeque<Attempt> attempts = new ArrayDeque<>(1);
  }

  /** What the hints have learnt of each key pattern, which outlasts the commands. */
  final Cache<Key, FalseConflict.Learnt> conflicts = byPattern();

  final Cache<Key, AtomicAlternative.Learnt> idioms = byPattern();

  private final ArrayDeque<Recorded> all = new ArrayDeque<>();
  private final Map<Key, OnKey> byKey = new HashMap<>();
  private final long maxBytes;
  private long bytes;
  private @Nullable Long completeAfter;

  History(long maxBytes) {
    this.maxBytes = maxBytes;
  }

  private static <T> Cache<Key, T> byPattern() {
    return Caffeine.newBuilder().maximumSize(MAX_PATTERNS).executor(Runnable::run).build();
  }

  void add(Recorded recorded) {
    if (recorded instanceof Recorded.Gap gap) {
      loseUpTo(gap.until());
      return;
    }
    all.add(recorded);
    List<Key> keys = keysOf(recorded);
    bytes += recorded.bytes() + (long) BYTES_PER_KEY * keys.size();
    for (Key key : keys) {
      OnKey onKey = byKey.computeIfAbsent(key, any -> new OnKey());
      if (recorded instanceof Operation operation) {
        onKey.operations.add(operation);
      } else {
        onKey.attempts.add((Attempt) recorded);
      }
    }
    while (bytes > maxBytes) {
      forgetOldest();
    }
  }

  private static List<Key> keysOf(Recorded recorded) {
    if (recorded instanceof Attempt attempt) {
      return attempt.ending().isOver()
          ? Stream.concat(attempt.watched().stream(), attempt.keysQueuedForWriting())
              .distinct()
              .toList()
          : List.of();
    }
    return ((Operation) recorded).keys();
  }

  private static long timeOf(Recorded recorded) {
    return recorded instanceof Attempt attempt
        ? attempt.endedAt()
        : ((Operation) recorded).answeredAt();
  }

  boolean isEmpty() {
    return bytes == 0;
  }

  void forgetOld(long now) {
    while (!all.isEmpty() && now - timeOf(all.getFirst()) > KEPT) {
      forgetOldest();
    }
  }

  void forgetAll() {
    while (!all.isEmpty()) {
      forgetOldest();
    }
    conflicts.invalidateAll();
    idioms.invalidateAll();
  }

  private void forgetOldest() {
    Recorded oldest = all.removeFirst();
    List<Key> keys = keysOf(oldest);
    bytes -= oldest.bytes() + (long) BYTES_PER_KEY * keys.size();
    loseUpTo(timeOf(oldest));
    for (Key key : keys) {
      OnKey onKey = Objects.requireNonNull(byKey.get(key));
      (oldest instanceof Operation ? onKey.operations : onKey.attempts).removeFirst();
      if (onKey.operations.isEmpty() && onKey.attempts.isEmpty()) {
        byKey.remove(key);
      }
    }
  }

  private void loseUpTo(long time) {
    completeAfter = completeAfter == null || time - completeAfter > 0 ? time : completeAfter;
  }

  /** The commands that ran on the key, in any database, since this time. The latest is first. */
  List<Operation> operationsOn(Key key, long since) {
    OnKey onKey = byKey.get(key);
    return onKey == null ? List.of() : latest(onKey.operations, since);
  }

  /** The same for the attempts that watched the key or queued a write to it. */
  List<Attempt> attemptsOn(Key key, long since) {
    OnKey onKey = byKey.get(key);
    return onKey == null ? List.of() : latest(onKey.attempts, since);
  }

  /** A connection's latest commands or attempts, unless much else has happened since. */
  <T extends Recorded> Stream<T> latestBy(Client client, long since, Class<T> type) {
    return latest(since, type)
        .filter(
            it ->
                it instanceof Attempt attempt
                    ? attempt.isBy(client)
                    : ((Operation) it).isBy(client));
  }

  <T extends Recorded> Stream<T> latest(long since, Class<T> type) {
    return latest(all, since).stream().filter(type::isInstance).map(type::cast);
  }

  private static <T extends Recorded> List<T> latest(ArrayDeque<T> oldestFirst, long since) {
    List<T> latest = new ArrayList<>();
    for (Iterator<T> each = oldestFirst.descendingIterator(); each.hasNext(); ) {
      T next = each.next();
      if (timeOf(next) - since < 0 || latest.size() == MAX_PER_KEY) {
        break;
      }
      latest.add(next);
    }
    return latest;
  }

  /** Whether {@link #operationsOn} has every command on the key since this time. */
  boolean isComplete(Key key, long since) {
    return (completeAfter == null || since - completeAfter > 0)
        && operationsOn(key, since).size() < MAX_PER_KEY;
  }
}
