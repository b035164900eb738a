package io.nilwatch.telemetry;

import static java.util.Comparator.comparingLong;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import io.nilwatch.memory.Memory;
import io.nilwatch.telemetry.ConflictRecord.WriterRecord;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * A ring of conflict records. When it is full it keeps all of the latest, and of older ones an
 * equal share for each pattern and, within it, for each key. So a storm pushes out its own records
 * and not a rare one. Written by the telemetry thread, read by any.
 */
final class RecentConflicts {
  static final int LATEST = 1000;
  static final int LATEST_BYTES = Memory.scaled(4 << 20);

  /** The older records are thinned to half of these, which spreads the cost. */
  static final int OLDER = 2000;

  static final int OLDER_BYTES = Memory.scaled(3 << 20);

  private static final int RECORD_BYTES = 768;
  private static final int TEXT_BYTES = 48;

  private static final class Kept {
    final ConflictRecord record;
    final long countedAt;
    final Object key;
    final int bytes;

    /** The most records that its key has had at once. */
    long crowd;

    long rank;

    Kept(ConflictRecord record, long countedAt) {
      this.countedAt = countedAt;
      this.record = record;
      this.key = Arrays.asList(record.key(), record.database(), record.cause());
      this.bytes = bytesOf(record);
    }
  }

  private final Deque<Kept> newestFirst = new ArrayDeque<>();
  private long bytes;

  /** When the latest conflict was counted that has no record here; 0 if all have one. */
  private long lastMissingAt;

  /** Times are milliseconds since the epoch. */
  synchronized void add(ConflictRecord record, long countedAt) {
    newestFirst.addFirst(new Kept(record, countedAt));
    bytes += newestFirst.getFirst().bytes;
    if (newestFirst.size() >= LATEST + OLDER || bytes >= LATEST_BYTES + OLDER_BYTES) {
      thin();
    }
  }

  /** In the reverse of the order in which they were made. */
  synchronized List<ConflictRecord> newest(int limit) {
    return newestFirst.stream().limit(limit).map(kept -> kept.record).toList();
  }

  /** The same for those that were counted after one time, and no later than another. */
  synchronized List<ConflictRecord> counted(long after, long until) {
    return newestFirst.stream()
        .filter(kept -> kept.countedAt > after && kept.countedAt <= until)
        .map(kept -> kept.record)
        .toList();
  }

  synchronized void noteMissing(long countedAt) {
    lastMissingAt = Math.max(lastMissingAt, countedAt);
  }

  synchronized Summary.Records completeness(long startedAt) {
    return new Summary.Records(
        Text.ofMillis(Math.max(startedAt, lastMissingAt)), lastMissingAt > 0);
  }

  /** Patterns take turns to keep a record, and so do each pattern's keys, a rare one more often. */
  private void thin() {
    List<Kept> older = new ArrayList<>(newestFirst);
    Map<Object, Long> crowds = older.stream().collect(groupingBy(kept -> kept.key, counting()));
    older.forEach(kept -> kept.crowd = Math.max(kept.crowd, crowds.getOrDefault(kept.key, 0L)));
    spareFirst(older, LATEST, LATEST_BYTES);
    sortByTurns(older, kept -> kept.key, kept -> kept.crowd);
    sortByTurns(older, kept -> String.valueOf(kept.record.keyPattern()), kept -> 1);
    spareFirst(older, OLDER / 2, OLDER_BYTES / 2);
    older.forEach(kept -> noteMissing(kept.countedAt));
    newestFirst.removeAll(new HashSet<>(older));
    bytes = newestFirst.stream().mapToLong(kept -> kept.bytes).sum();
  }

  /** An estimate of what the record holds on the heap, from the texts that can be long. */
  private static int bytesOf(ConflictRecord record) {
    List<@Nullable String> texts = new ArrayList<>(record.watched());
    Collections.addAll(
        texts,
        record.key(),
        record.keyPattern(),
        record.client().name(),
        record.client().library(),
        record.client().site(),
        record.leakSite(),
        record.fix());
    texts.addAll(Objects.requireNonNullElse(record.fieldsRead(), List.of()));
    WriterRecord writer = record.writer();
    if (writer != null) {
      Collections.addAll(
          texts,
          writer.name(),
          writer.address(),
          writer.command(),
          writer.instance(),
          writer.service(),
          writer.site());
      texts.addAll(Objects.requireNonNullElse(writer.fields(), List.of()));
    }
    if (record.advice() != null) {
      Collections.addAll(
          texts, record.advice().fix(), record.advice().text(), record.advice().client().site());
      texts.addAll(record.advice().lastCommands());
    }
    int bytes = RECORD_BYTES;
    for (String text : texts) {
      bytes += text == null ? 0 : TEXT_BYTES + 2 * text.length();
    }
    return bytes;
  }

  /** Takes as many off the front of the list as fit in the room. */
  private static void spareFirst(List<Kept> all, int records, long room) {
    int count = 0;
    for (long used = 0; count < Math.min(records, all.size()) && used < room; count++) {
      used += all.get(count).bytes;
    }
    all.subList(0, count).clear();
  }

  /** Puts the first of every group before the second of any, if their strides are equal. */
  private static void sortByTurns(
      List<Kept> all, Function<Kept, Object> group, ToLongFunction<Kept> stride) {
    Map<Object, Long> turns = new HashMap<>();
    for (Kept kept : all) {
      kept.rank = turns.merge(group.apply(kept), 1L, Long::sum) * stride.applyAsLong(kept);
    }
    all.sort(comparingLong(kept -> kept.rank));
  }
}
