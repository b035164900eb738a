package io.nilwatch.admin;

import io.nilwatch.fleet.FleetView;
import io.nilwatch.telemetry.ConflictRecord;
import io.nilwatch.telemetry.TelemetryStore;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** This sidecar's parts of the API, as it gives them to the members of its fleet. */
public record LocalViews(TelemetryStore store) implements FleetView.Source {
  static final String CONFLICTS = "conflicts";
  static final String FINDINGS = "findings";
  static final String SUMMARY = "summary";

  /** A question is a view's name, and any parameters as in a URI. */
  @Override
  public String render(String question, int limit, int maxBytes) {
    try {
      Query query = Query.of(question).onOwnClock(Instant.now());
      return render(query.path(), query, limit, maxBytes);
    } catch (BadQuery ofALaterVersion) {
      return "";
    }
  }

  String render(String view, Query query, int limit, int maxBytes) {
    return switch (view) {
      case CONFLICTS ->
          MemberAnswer.json(
              matching(query.allowing(ConflictFilter.PARAMETERS))
                  .map(record -> Map.entry(Cursor.of(record), record))
                  .sorted(Map.Entry.comparingByKey(Comparator.reverseOrder()))
                  .limit(limit)
                  .map(Map.Entry::getValue)
                  .toList(),
              maxBytes);
      case FINDINGS -> MemberAnswer.json(store.findings(limit), maxBytes);
      case SUMMARY ->
          MemberAnswer.json(
              store.memberSummary(query.allowing(List.of("range", "since")).range()), maxBytes);
      default -> "";
    };
  }

  /** Newest first. */
  Stream<ConflictRecord> matching(Query filters) {
    ConflictFilter filter = new ConflictFilter(filters, store.keyText());
    return store.conflicts(Integer.MAX_VALUE).stream().filter(filter);
  }
}
