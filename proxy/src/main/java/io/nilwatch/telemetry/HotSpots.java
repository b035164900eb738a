package io.nilwatch.telemetry;

import static java.util.Comparator.comparingDouble;
import static java.util.Comparator.comparingLong;

import io.nilwatch.telemetry.ConflictRecord.WriterRecord;
import io.nilwatch.telemetry.Summary.Culprit;
import io.nilwatch.telemetry.Summary.HotSpot;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The keys, or patterns, behind the most conflicts lately, and who wrote. Not thread-safe. */
final class HotSpots {
  static final int SHOWN = 10;
  static final int MAX_CULPRITS = 8;

  private static final int TRACKED = 256;

  private record Source(String cause, @Nullable String writer, @Nullable String command) {
    static Source of(ConflictRecord record) {
      WriterRecord writer = record.writer();
      if (writer == null) {
        return new Source(record.cause(), null, null);
      }
      // Without the port, a pool's connections count as one writer.
      int colon = writer.address().lastIndexOf(':');
      String host = colon < 0 ? writer.address() : writer.address().substring(0, colon);
      return new Source(
          record.cause(), Objects.requireNonNullElse(writer.name(), host), writer.command());
    }
  }

  private static final class Spot {
    final Map<Source, Long> sources = new LinkedHashMap<>();
    final String name;
    long conflicts;
    double heat;
    String lastSeen = "";

    Spot(String name) {
      this.name = name;
    }

    void count(ConflictRecord record) {
      conflicts++;
      heat++;
      lastSeen = record.time();
      Source source = Source.of(record);
      if (sources.size() == MAX_CULPRITS && !sources.containsKey(source)) {
        sources.remove(Collections.min(sources.entrySet(), Map.Entry.comparingByValue()).getKey());
      }
      sources.merge(source, 1L, Long::sum);
    }

    HotSpot view() {
      List<Culprit> culprits =
          sources.entrySet().stream()
              .map(entry -> culprit(entry.getKey(), entry.getValue()))
              .sorted(comparingLong(Culprit::conflicts).reversed())
              .toList();
      return new HotSpot(name, conflicts, culprits, lastSeen);
    }
  }

  private final DecayingTopK<String, Spot> spots =
      new DecayingTopK<>(TRACKED, Spot::new, spot -> {});

  void count(@Nullable String name, ConflictRecord record) {
    Spot spot = name == null ? null : spots.hit(name);
    if (spot != null) {
      spot.count(record);
    }
  }

  void fade() {
    spots.halve();
    spots.values().forEach(spot -> spot.heat /= 2);
  }

  /** Chosen by recent heat, so that yesterday's storm gives way, and ordered by count. */
  List<HotSpot> hottest() {
    return spots.values().stream()
        .sorted(comparingDouble((Spot spot) -> -spot.heat).thenComparing(spot -> spot.name))
        .limit(SHOWN)
        .map(Spot::view)
        .sorted(comparingLong(HotSpot::conflicts).reversed())
        .toList();
  }

  private static Culprit culprit(Source source, long conflicts) {
    return new Culprit(source.cause, source.writer, source.command, conflicts);
  }
}
