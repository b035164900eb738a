package io.nilwatch.lab.bench;

import static io.nilwatch.lab.bench.Markdown.number;

import io.nilwatch.lab.race.CounterRace;
import io.nilwatch.lab.race.Outcome;
import io.nilwatch.lab.race.Race;
import io.nilwatch.lab.race.RedisPyRace;
import io.nilwatch.lab.race.Retry;
import io.nilwatch.lab.race.SpringRace;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Races that are compared with each other, and the figures that are printed for them. */
record RaceTable(String title, List<Row> rows, List<Column> columns, String ratioHeading) {
  /** Its commits a second are divided by those of its base, if it has one. */
  record Row(String label, TurnsRoute route, Race race, @Nullable Row base) {}

  record Column(String heading, Function<Outcome, String> cell) {}

  private static final String OVER_NO_TURNS = "÷ without turns";
  private static final Column TRIES =
      new Column("Tries per commit", all -> number(all.triesPerCommit(), 2));
  private static final Column NILS =
      new Column("Nils per commit", all -> number(all.nilsPerCommit(), 2));
  private static final Column GAVE_UP =
      new Column("Gave up, %", all -> number(all.percentGivenUp(), 2));
  private static final Column SLOW_CLIENT =
      new Column("Commits: slow client / median client", RaceTable::slowAndMedianClient);
  private static final Column COMMANDS =
      new Column("Redis commands per commit", all -> number(all.commandsPerCommit(), 1));
  private static final Column P99 = new Column("p99, ms", all -> number(all.p99Millis(), 0));

  static RaceTable oneKey() {
    Race atOnce = CounterRace.oneKey(Retry.AT_ONCE);
    Row backoff =
        new Row("Direct, backoff", TurnsRoute.DIRECT, CounterRace.oneKey(Retry.BACKOFF), null);
    Function<TurnsRoute, Row> row = route -> new Row(route.label, route, atOnce, backoff);
    return new RaceTable(
        "One key: 32 clients and a slow one, ten tries each",
        List.of(
            row.apply(TurnsRoute.DIRECT),
            backoff,
            row.apply(TurnsRoute.ONE),
            row.apply(TurnsRoute.ONE_WITH_TURNS),
            row.apply(TurnsRoute.FOUR_WITH_TURNS)),
        List.of(TRIES, GAVE_UP, SLOW_CLIENT, COMMANDS, P99),
        "÷ direct with backoff");
  }

  /** A client that gives up moves on to colder keys, so a limit on tries flatters a lost race. */
  static RaceTable zipf(int keysPerCommit) {
    List<Row> rows = new ArrayList<>();
    for (Retry retry : List.of(Retry.AT_ONCE, Retry.UNTIL_COMMITTED)) {
      Race race = CounterRace.zipf(keysPerCommit, retry);
      String prefix = retry == Retry.AT_ONCE ? "Ten tries: " : "Until it commits: ";
      rows.addAll(pair(prefix, race));
      rows.addAll(pair(prefix, race, TurnsRoute.FOUR, TurnsRoute.FOUR_WITH_TURNS));
    }
    return new RaceTable(
        "1,000 keys under Zipf's law: 32 clients, " + keysPerCommit + " in a window",
        rows,
        List.of(TRIES, GAVE_UP, COMMANDS, P99),
        OVER_NO_TURNS);
  }

  static RaceTable spring() {
    List<Row> rows = new ArrayList<>(pair("`updateAndGet`: ", SpringRace.UPDATE_AND_GET));
    rows.addAll(pair("`SessionCallback`: ", SpringRace.SESSION_CALLBACK));
    return library("Spring Data Redis: 16 threads, one key", rows);
  }

  static RaceTable redisPy() {
    return library("redis-py: 16 threads in `transaction`, one key", pair("", new RedisPyRace()));
  }

  private static RaceTable library(String title, List<Row> rows) {
    return new RaceTable(title, rows, List.of(TRIES, NILS, COMMANDS, P99), OVER_NO_TURNS);
  }

  private static List<Row> pair(String prefix, Race race) {
    return pair(prefix, race, TurnsRoute.ONE, TurnsRoute.ONE_WITH_TURNS);
  }

  private static List<Row> pair(String prefix, Race race, TurnsRoute without, TurnsRoute with) {
    Row base = new Row(prefix + without.label, without, race, null);
    return List.of(base, new Row(prefix + with.label, with, race, base));
  }

  private static String slowAndMedianClient(Outcome all) {
    List<Integer> others = IntStream.range(0, CounterRace.CLIENTS).boxed().toList();
    return all.commitsOf(CounterRace.SLOW_CLIENT)
        + " / "
        + number(Spread.of(others, client -> (double) all.commitsOf(client)).median(), 0);
  }

  void print(Markdown markdown, Rounds<Row, Outcome> rounds) {
    List<String> headings = new ArrayList<>(List.of("Route"));
    columns.forEach(column -> headings.add(column.heading()));
    headings.addAll(List.of("Commits a second", ratioHeading));
    markdown.table(title, headings.toArray(String[]::new));
    for (Row row : rows) {
      Outcome all = rounds.of(row).stream().reduce(Outcome::plus).orElseThrow();
      List<String> cells = new ArrayList<>(List.of(row.label()));
      columns.forEach(column -> cells.add(column.cell().apply(all)));
      cells.add(number(rounds.median(row, Outcome::commitsPerSecond), 0));
      Row base = row.base();
      cells.add(
          base == null ? "" : Markdown.spread(rounds.ratio(row, base, Outcome::commitsPerSecond)));
      markdown.row(cells.toArray(String[]::new));
    }
  }
}
