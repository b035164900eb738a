package io.nilwatch.telemetry;

import static io.nilwatch.telemetry.ConflictKind.UNKNOWN;
import static io.nilwatch.telemetry.ConflictMetrics.OTHER;
import static java.util.stream.Collectors.toSet;

import io.nilwatch.telemetry.Summary.Contention;
import io.nilwatch.telemetry.Summary.Culprit;
import io.nilwatch.telemetry.Summary.HotSpot;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.ToIntFunction;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Conflicts counted by key, pattern, writer and site. Each list of the summary is this table,
 * grouped by some of its columns. To save room it forgets rare names, but never a count. Not
 * thread-safe.
 */
final class ConflictTable {
  static final int MAX_CONTENTION = 128;
  private static final int ROW_BYTES = 256;

  /**
   * @param key null if it is unknown or forgotten
   * @param writer as {@link Culprit#kind}; empty if it is forgotten
   */
  private record Row(
      @Nullable String key,
      String pattern,
      int database,
      String service,
      List<@Nullable String> writer,
      @Nullable String site) {
    Row withoutKey() {
      return new Row(null, pattern, database, service, writer, site);
    }

    Row withoutPattern() {
      return new Row(null, OTHER, 0, service, writer, site);
    }

    Row withoutWriter() {
      return new Row(key, pattern, database, OTHER, List.of(), site);
    }

    Row withoutSite() {
      return new Row(key, pattern, database, service, writer, null);
    }

    long bytes() {
      int chars = pattern.length() + service.length() + (key == null ? 0 : key.length());
      chars += site == null ? 0 : site.length();
      for (String text : writer) {
        chars += text == null ? 0 : text.length();
      }
      return ROW_BYTES + 2L * chars;
    }
  }

  /** A row has no name in a column that it has forgotten. */
  private record Column(Function<Row, @Nullable Object> name, UnaryOperator<Row> forget) {}

  private static final List<Column> COLUMNS =
      List.of(
          new Column(Row::key, Row::withoutKey),
          new Column(Row::site, Row::withoutSite),
          new Column(
              row -> row.writer.isEmpty() ? null : List.of(row.service, row.writer),
              Row::withoutWriter),
          new Column(
              row -> row.pattern.equals(OTHER) ? null : List.of(row.pattern, row.database),
              Row::withoutPattern));

  private Map<Row, Culprit> rows = new LinkedHashMap<>();
  private long bytes;
  private boolean exact = true;

  void add(ConflictKind kind, String time) {
    Culprit culprit = kind.culprit();
    add(
        new Row(
            kind.key(),
            kind.pattern(),
            kind.database(),
            kind.writerService(),
            culprit.kind(),
            kind.site()),
        culprit.at(time));
  }

  private void add(Row row, Culprit count) {
    Culprit before = rows.get(row);
    Culprit after = rows.merge(row, count, Culprit::plus);
    bytes += bytesOfFix(after) + (before == null ? row.bytes() : -bytesOfFix(before));
  }

  private static long bytesOfFix(Culprit culprit) {
    return culprit.fix() == null ? 0 : 2L * culprit.fix().length();
  }

  void addAll(ConflictTable later) {
    later.rows.forEach(this::add);
    exact &= later.exact;
  }

  /** An estimate of what it holds on the heap. */
  long bytes() {
    return bytes;
  }

  /** Whether no name has been forgotten. */
  boolean isExact() {
    return exact;
  }

  /**
   * Forgets the rarer half of the names in the column that has most. So a flood of keys costs their
   * pattern no count, and a flood of writers costs their key none.
   */
  static void forgetRarest(List<ConflictTable> tables) {
    Column column = COLUMNS.get(0);
    Map<Object, Double> shares = Map.of();
    for (Column candidate : COLUMNS) {
      Map<Object, Double> names = shares(tables, candidate);
      if (names.size() > shares.size()) {
        column = candidate;
        shares = names;
      }
    }
    Set<Object> rare =
        shares.entrySet().stream()
            .sorted(Map.Entry.comparingByValue())
            .limit((shares.size() + 1) / 2)
            .map(Map.Entry::getKey)
            .collect(toSet());
    for (ConflictTable table : tables) {
      table.forget(column, rare);
    }
  }

  /** Each table has an equal say, so that an old storm does not outweigh what is hot now. */
  private static Map<Object, Double> shares(List<ConflictTable> tables, Column column) {
    Map<Object, Double> shares = new LinkedHashMap<>();
    for (ConflictTable table : tables) {
      double all = table.conflicts();
      table.rows.forEach(
          (row, count) -> {
            Object name = column.name.apply(row);
            if (name != null) {
              shares.merge(name, count.conflicts() / all, Double::sum);
            }
          });
    }
    return shares;
  }

  private void forget(Column column, Set<Object> names) {
    Map<Row, Culprit> before = rows;
    rows = new LinkedHashMap<>();
    bytes = 0;
    before.forEach(
        (row, count) -> {
          boolean rare = names.contains(column.name.apply(row));
          exact &= !rare;
          add(rare ? column.forget.apply(row) : row, count);
        });
  }

  private long conflicts() {
    return rows.values().stream().mapToLong(Culprit::conflicts).sum();
  }

  List<HotSpot> hotKeys(int most) {
    return hottest(Row::key, Row::database, most);
  }

  /** A line is one line in whichever database it runs. */
  List<HotSpot> hotSites(int most) {
    return hottest(Row::site, row -> 0, most);
  }

  List<HotSpot> hotPatterns(int most) {
    return hottest(
        row -> row.pattern.equals(OTHER) || row.pattern.equals(UNKNOWN) ? null : row.pattern,
        Row::database,
        most);
  }

  /** Not yet added up. */
  Stream<HotWriter> writers() {
    return rows.entrySet().stream()
        .filter(one -> !one.getKey().writer.isEmpty())
        .map(one -> HotWriter.of(one.getValue(), one.getKey().pattern));
  }

  private List<HotSpot> hottest(
      Function<Row, @Nullable String> column, ToIntFunction<Row> database, int most) {
    List<HotSpot> spots = new ArrayList<>();
    rows.forEach(
        (row, count) -> {
          String name = column.apply(row);
          if (name != null) {
            List<Culprit> culprits = row.writer.isEmpty() ? List.of() : List.of(count);
            spots.add(
                new HotSpot(
                    name,
                    database.applyAsInt(row),
                    row.pattern,
                    count.conflicts(),
                    culprits,
                    count.lastSeen()));
          }
        });
    return HotSpot.hottest(spots.stream(), most, HotSpot.MAX_CULPRITS);
  }

  /** What has no entry of its own goes into a last one, so that the counts add up. */
  List<Contention> contention(String loser) {
    Stream<Contention> named =
        rows.entrySet().stream()
            .map(
                one ->
                    new Contention(
                        loser,
                        one.getKey().service,
                        one.getKey().pattern,
                        one.getValue().conflicts()));
    List<Contention> top = Contention.greatest(named, MAX_CONTENTION);
    long rest = conflicts() - top.stream().mapToLong(Contention::conflicts).sum();
    Stream<Contention> other = Stream.of(new Contention(loser, OTHER, OTHER, rest));
    return rest == 0
        ? top
        : Contention.greatest(Stream.concat(top.stream(), other), MAX_CONTENTION + 1);
  }
}
