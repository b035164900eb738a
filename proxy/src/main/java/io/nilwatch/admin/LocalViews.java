package io.nilwatch.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.nilwatch.fleet.FleetView;
import io.nilwatch.telemetry.Telemetry;

/** This sidecar's parts of the API, as it gives them to the other members of its fleet. */
public record LocalViews(Telemetry telemetry) implements FleetView.Source {
  @Override
  public String render(String view, int limit, int maxBytes) {
    String json =
        switch (view) {
          case "conflicts" -> Json.GSON.toJson(telemetry.conflicts(limit));
          case "findings" -> Json.GSON.toJson(telemetry.findings(limit));
          case "summary" -> Json.GSON.toJson(telemetry.summary());
          default -> "";
        };
    if (json.getBytes(UTF_8).length <= maxBytes) {
      return json;
    }
    return limit > 1 ? render(view, limit / 2, maxBytes) : "";
  }
}
