package io.nilwatch.lab.faults;

import io.nilwatch.lab.faults.Failure.Work;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Predicate;

/** One fault's outcomes behind each proxy: its rows of the table, and the verdict on them. */
record Comparison(Fault fault, Map<Library, Outcome> haproxy, Map<Library, Outcome> nilwatch) {
  static final String HEADING =
      """
      Each cell is HAProxy/nilwatch. The last four columns are about keys that no cut window watched.

      | Fault | Client | Lost updates | Failed on cut keys | Refused | Other errors | Errors in the outage | Longest stall, s |
      |---|---|---|---|---|---|---|---|""";

  List<String> rows() {
    return nilwatch.keySet().stream().map(this::row).toList();
  }

  /** Each way in which nilwatch missed the target. */
  List<String> misses() {
    List<String> misses = new ArrayList<>();
    nilwatch.forEach(
        (library, outcome) -> {
          String where = fault + ", " + library + ": ";
          if (outcome.lostUpdates() > 0) {
            misses.add(where + "lost updates: " + outcome.lostUpdates());
          }
          if (outcome.stalledPastTimeout() && !behindHaproxy(library).stalledPastTimeout()) {
            misses.add(where + "stalled for " + stall(outcome) + " s, past the client's time-out");
          }
          List<Failure> errors = outcome.failures(Failure::isOtherError);
          if (errors.size() > behindHaproxy(library).failures(Failure::isOtherError).size()) {
            misses.add(where + "more errors than behind HAProxy: " + describe(errors));
          }
        });
    List<Failure> refusals =
        nilwatch.values().stream()
            .flatMap(outcome -> outcome.failures(Failure::isRefusal).stream())
            .toList();
    // Each client had one connection inside a window.
    int allowed = fault.endsTheProxy() ? nilwatch.size() : 0;
    if (refusals.size() > allowed
        || refusals.stream().anyMatch(refusal -> refusal.work() != Work.UNWATCHED_TRANSACTION)) {
      misses.add(
          "%s: %d unwatched transactions may be refused, and nothing else; refused: %s"
              .formatted(fault, allowed, describe(refusals)));
    }
    return misses;
  }

  private static String describe(List<Failure> failures) {
    return "%d, of %s, first with \"%s\""
        .formatted(
            failures.size(),
            failures.stream().map(Failure::work).distinct().toList(),
            failures.get(0).text());
  }

  private String row(Library library) {
    return String.join(
            " | ",
            "| " + fault.title,
            library.title,
            cell(library, Outcome::lostUpdates),
            count(library, Failure::isOnCutKey),
            count(library, Failure::isRefusal),
            count(library, Failure::isOtherError),
            count(library, Failure::isOutageError),
            cell(library, Comparison::stall))
        + " |";
  }

  private static String stall(Outcome outcome) {
    return String.format(Locale.ROOT, "%.1f", outcome.longestStall().toMillis() / 1e3);
  }

  private String count(Library library, Predicate<Failure> kind) {
    return cell(library, outcome -> outcome.failures(kind).size());
  }

  private String cell(Library library, Function<Outcome, Object> figure) {
    return figure.apply(behindHaproxy(library))
        + "/"
        + figure.apply(Objects.requireNonNull(nilwatch.get(library)));
  }

  private Outcome behindHaproxy(Library library) {
    return Objects.requireNonNull(haproxy.get(library));
  }
}
