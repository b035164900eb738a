package io.nilwatch.telemetry;

import static java.util.Comparator.comparingLong;
import static java.util.Objects.requireNonNullElse;

import io.nilwatch.telemetry.Tally.Count;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** All that is counted by name over some time. Not thread-safe. */
final class Tallies {
  /** A key, or with its name as its pattern, a pattern. */
  record Spot(String name, String pattern, int database) implements Tally.Name {
    @Override
    public int chars() {
      return name.length() + pattern.length();
    }
  }

  /** As in {@link Summary.Culprit}. */
  record Change(
      String cause,
      @Nullable String writer,
      @Nullable String command,
      @Nullable String service,
      @Nullable String peersHeard) {}

  record SpotChange(Spot spot, Change change) implements Tally.Name {
    @Override
    public int chars() {
      return spot.chars()
          + Tally.chars(change.writer)
          + Tally.chars(change.command)
          + Tally.chars(change.service);
    }
  }

  record Contenders(ServicePair services, String pattern) implements Tally.Name {
    @Override
    public int chars() {
      return services.writer().length() + pattern.length();
    }
  }

  /** A row of the summary's findings, advice or healed transactions. */
  record Row(String list, String pattern, String kind) implements Tally.Name {
    static Row of(FindingRecord finding) {
      return new Row("findings", finding.keyPattern(), finding.rule());
    }

    static Row of(AdviceRecord advice) {
      return new Row("advice", advice.keyPattern(), "");
    }

    static Row of(HealedRecord healed) {
      return new Row("healed", healed.keyPattern(), healed.transaction());
    }

    @Override
    public int chars() {
      return pattern.length() + kind.length();
    }
  }

  final Tally<Spot> keys = new Tally<>();
  final Tally<Spot> patterns = new Tally<>();
  final Tally<SpotChange> keyChanges = new Tally<>();
  final Tally<SpotChange> patternChanges = new Tally<>();
  final Tally<Contenders> contention = new Tally<>();
  final Tally<Row> rows = new Tally<>();
  private final List<Tally<?>> all =
      List.of(keyChanges, keys, patternChanges, patterns, contention, rows);
  private long conflicts;

  void add(ConflictKind kind, long times, long lastSeen) {
    conflicts += times;
    Count count = new Count(times, kind.confirmed() ? times : 0, lastSeen, List.of());
    String pattern = requireNonNullElse(kind.pattern(), ConflictMetrics.UNKNOWN_KEY);
    contention.add(new Contenders(kind.services(), pattern), count);
    String key = kind.key();
    String instance = kind.instance();
    if (key != null) {
      Count behind =
          instance == null
              ? count
              : new Count(times, count.confirmed(), lastSeen, List.of(instance));
      Spot ofKey = new Spot(key, pattern, kind.database());
      keys.add(ofKey, count);
      keyChanges.add(new SpotChange(ofKey, kind.change()), behind);
      Spot ofPattern = new Spot(pattern, pattern, kind.database());
      patterns.add(ofPattern, count);
      patternChanges.add(new SpotChange(ofPattern, kind.change()), behind);
    }
  }

  void addAll(Tallies later) {
    conflicts += later.conflicts;
    keys.addAll(later.keys);
    patterns.addAll(later.patterns);
    keyChanges.addAll(later.keyChanges);
    patternChanges.addAll(later.patternChanges);
    contention.addAll(later.contention);
    rows.addAll(later.rows);
  }

  /** Exact, whatever has been dropped. */
  long conflicts() {
    return conflicts;
  }

  boolean isExact() {
    return all.stream().allMatch(Tally::isExact);
  }

  long bytes() {
    long bytes = 0;
    for (Tally<?> tally : all) {
      bytes += tally.bytes();
    }
    return bytes;
  }

  /** Halves the largest tally, so that a flood of keys costs patterns nothing. */
  void shrink(Tallies longRun) {
    Tally<?> largest = Collections.max(all, comparingLong(Tally::bytes));
    largest.halve(longRun.all.get(all.indexOf(largest)));
  }

  void shrinkTo(long bytes, Tallies longRun) {
    while (bytes() > bytes) {
      shrink(longRun);
    }
  }
}
