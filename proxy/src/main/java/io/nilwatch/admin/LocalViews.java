package io.nilwatch.admin;

import io.nilwatch.fleet.FleetView;
import io.nilwatch.telemetry.ConflictRecord;
import io.nilwatch.telemetry.TelemetryStore;
import io.nilwatch.telemetry.TimeRange;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** This sidecar's parts of the API, as it gives them to the members of its fleet. */
public record LocalViews(TelemetryStore store) implements FleetView.Source {
  static final String CONFLICTS = "conflicts";
  static final String FINDINGS = "findings";
  static final String SUMMARY = "summary";

  /**
   * A question is a view's name, any parameters as in a URI, and any cursor as its fragment, which
   * 0.2.0 skips. Its times are on the fleet's clock.
   */
  @Override
  public String render(String question, int limit, int maxBytes) {
    try {
      Query query = Query.of(question).onOwnClock(fleetNow());
      int fragment = question.indexOf('#');
      Cursor before = fragment < 0 ? null : Cursor.parse(question.substring(fragment + 1));
      return render(query.path(), query, before, limit, maxBytes);
    } catch (BadQuery ofALaterVersion) {
      return "";
    }
  }

  String render(String view, Query query, @Nullable Cursor before, int limit, int maxBytes) {
    long ahead = store.fleetAheadMillis();
    Object answer =
        switch (view) {
          case CONFLICTS -> page(query.allowing(ConflictFilter.PARAMETERS), before, limit);
          case FINDINGS -> store.findings(limit);
          case SUMMARY -> {
            TimeRange range = query.allowing(List.of("range", "since")).range();
            Instant since = range.since();
            yield store.memberSummary(
                since == null ? range : TimeRange.from(since.minusMillis(ahead)));
          }
          default -> null;
        };
    return answer == null ? "" : MemberAnswer.json(answer, ahead, maxBytes);
  }

  Instant fleetNow() {
    return Instant.now().plusMillis(store.fleetAheadMillis());
  }

  private List<ConflictRecord> page(Query search, @Nullable Cursor before, int limit) {
    Instant start = search.range().start(fleetNow());
    Instant until = search.until();
    long ahead = store.fleetAheadMillis();
    Stream<ConflictRecord> inTime =
        search.isSet("counted")
            ? store.counted(start.minusMillis(ahead), until.minusMillis(ahead), true).stream()
            : store.conflicts(Integer.MAX_VALUE).stream()
                .filter(record -> isBetween(Cursor.of(record).time(), start, until));
    return inTime
        .filter(new ConflictFilter(search.without("range", "since", "until"), store.keyText()))
        .map(record -> Map.entry(Cursor.of(record), record))
        .filter(one -> before == null || one.getKey().compareTo(before) < 0)
        .sorted(Map.Entry.comparingByKey(Comparator.reverseOrder()))
        .limit(limit)
        .map(Map.Entry::getValue)
        .toList();
  }

  private static boolean isBetween(Instant time, Instant start, Instant until) {
    return !time.isBefore(start) && !time.isAfter(until);
  }

  /** Newest first. */
  Stream<ConflictRecord> matching(Query filters) {
    ConflictFilter filter = new ConflictFilter(filters, store.keyText());
    List<ConflictRecord> kept =
        filters.isSet("counted")
            ? store.counted(filters.range().start(Instant.now()), filters.until(), false)
            : store.conflicts(Integer.MAX_VALUE);
    return kept.stream().filter(filter);
  }
}
