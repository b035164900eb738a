package io.nilwatch.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.nilwatch.fleet.FleetView;
import io.nilwatch.telemetry.ConflictRecord;
import io.nilwatch.telemetry.MemberSummary;
import io.nilwatch.telemetry.TelemetryStore;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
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
      return render(question.split("\\?", 2)[0], query, limit, maxBytes);
    } catch (BadQuery ofALaterVersion) {
      return "";
    }
  }

  String render(String view, Query query, int limit, int maxBytes) {
    return switch (view) {
      case CONFLICTS ->
          fit(
              matching(query.allowing(ConflictFilter.PARAMETERS))
                  .map(record -> Map.entry(Cursor.of(record), record))
                  .sorted(Map.Entry.comparingByKey(Comparator.reverseOrder()))
                  .limit(limit)
                  .map(Map.Entry::getValue)
                  .toList(),
              maxBytes);
      case FINDINGS -> fit(store.findings(limit), maxBytes);
      case SUMMARY -> {
        MemberSummary summary =
            store.memberSummary(query.allowing(List.of("range", "since")).range());
        yield fit(summary, summary.longestList(), summary::trimmedTo, maxBytes);
      }
      default -> "";
    };
  }

  /** Newest first. */
  Stream<ConflictRecord> matching(Query filters) {
    ConflictFilter filter = new ConflictFilter(filters, store.keyText());
    return store.conflicts(Integer.MAX_VALUE).stream().filter(filter);
  }

  private static String fit(List<?> list, int maxBytes) {
    return fit(list, list.size(), entries -> list.subList(0, entries), maxBytes);
  }

  private static String fit(Object whole, int longest, IntFunction<Object> trimmed, int maxBytes) {
    String time = Instant.now().truncatedTo(ChronoUnit.MILLIS).toString();
    String json = json(time, false, whole);
    for (int entries = longest; json.getBytes(UTF_8).length > maxBytes; ) {
      if (entries == 0) {
        return "";
      }
      entries = entries * 2 / 3;
      json = json(time, true, trimmed.apply(entries));
    }
    return json;
  }

  private static String json(String time, boolean trimmed, Object body) {
    return Json.GSON.toJson(Part.of(time, trimmed, body));
  }
}
