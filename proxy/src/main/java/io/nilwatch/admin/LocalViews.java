package io.nilwatch.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.nilwatch.fleet.FleetView;
import io.nilwatch.telemetry.MemberSummary;
import io.nilwatch.telemetry.Telemetry;
import java.time.Instant;
import java.util.List;
import java.util.function.IntFunction;

/** This sidecar's parts of the API, as it gives them to the members of its fleet. */
public record LocalViews(Telemetry telemetry) implements FleetView.Source {
  static final String CONFLICTS = "conflicts";
  static final String FINDINGS = "findings";
  static final String SUMMARY = "summary";

  @Override
  public String render(String view, int limit, int maxBytes) {
    return switch (view) {
      case CONFLICTS -> fit(telemetry.conflicts(limit), maxBytes);
      case FINDINGS -> fit(telemetry.findings(limit), maxBytes);
      case SUMMARY -> {
        MemberSummary summary = telemetry.memberSummary();
        yield fit(summary, summary.longestList(), summary::trimmedTo, maxBytes);
      }
      default -> "";
    };
  }

  private static String fit(List<?> list, int maxBytes) {
    return fit(list, list.size(), entries -> list.subList(0, entries), maxBytes);
  }

  private static String fit(Object whole, int longest, IntFunction<Object> trimmed, int maxBytes) {
    String time = Instant.now().toString();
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
    return Json.GSON.toJson(new Part(time, trimmed, Json.GSON.toJsonTree(body)));
  }
}
