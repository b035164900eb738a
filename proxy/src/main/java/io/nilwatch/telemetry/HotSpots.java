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

  private static final class Spot {
    final Map<List<@Nullable String>, Culprit> byKind = new LinkedHashMap<>();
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
      Culprit culprit = culpritOf(record);
      List<@Nullable String> kind = culprit.kind();
      if (byKind.size() == MAX_CULPRITS && !byKind.containsKey(kind)) {
        byKind.remove(Collections.min(byKind.values(), comparingLong(Culprit::conflicts)).kind());
      }
      byKind.merge(kind, culprit, Culprit::plus);
    }

    HotSpot view() {
      List<Culprit> culprits =
          byKind.values().stream().sorted(comparingLong(Culprit::conflicts).reversed()).toList();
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

  private static Culprit culpritOf(ConflictRecord record) {
    WriterRecord writer = record.writer();
    if (writer == null) {
      return new Culprit(record.cause(), null, null, 1, null, List.of(), record.peersHeard());
    }
    // A peer's clients are often named after their pod, and pods come and go.
    String name = record.cause().equals("peer_write") ? writer.service() : nameOf(writer);
    return new Culprit(
        record.cause(),
        name,
        writer.command(),
        1,
        writer.service(),
        List.of(writer.instance()),
        null);
  }

  /** Without the port, a pool's connections count as one writer. */
  private static String nameOf(WriterRecord writer) {
    int colon = writer.address().lastIndexOf(':');
    String host = colon < 0 ? writer.address() : writer.address().substring(0, colon);
    return Objects.requireNonNullElse(writer.name(), host);
  }
}
