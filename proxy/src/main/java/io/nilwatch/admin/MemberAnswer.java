package io.nilwatch.admin;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Comparator.comparingInt;

import com.google.gson.Gson;
import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import com.google.gson.JsonSerializer;
import io.nilwatch.telemetry.AdviceRecord;
import io.nilwatch.telemetry.Json;
import io.nilwatch.telemetry.MemberSummary;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.stream.Stream;

/**
 * One member's answer, as it travels. A 0.2.0 member cannot read one that lacks its fields for heal
 * flags, so they go along, with values that make it offer no flag.
 *
 * @param time on the sender's clock, like those in the body
 * @param fleetAheadMillis what to add to them for the fleet's clock
 * @param trimmed whether entries were left out to make it fit
 */
record MemberAnswer(String time, double fleetAheadMillis, boolean trimmed, JsonElement body) {
  private static final JsonSerializer<AdviceRecord> ADVICE =
      (advice, type, context) ->
          adding("{usage: {}, reason: '', wouldLetThrough: []}", Json.GSON.toJsonTree(advice));

  private static final Gson WIRE =
      Json.GSON.newBuilder().registerTypeAdapter(AdviceRecord.class, ADVICE).create();

  /** Its largest list loses its last entries until it fits. Empty if it never does. */
  static String json(Object answer, long fleetAheadMillis, int maxBytes) {
    String time = Instant.now().truncatedTo(ChronoUnit.MILLIS).toString();
    JsonElement body = WIRE.toJsonTree(answer);
    if (answer instanceof MemberSummary) {
      adding("{unhealable: ['*']}", body);
    }
    String json = Json.GSON.toJson(new MemberAnswer(time, fleetAheadMillis, false, body));
    while (json.getBytes(UTF_8).length > maxBytes) {
      JsonArray largest =
          listsIn(body).max(comparingInt(list -> list.toString().length())).orElse(null);
      if (largest == null) {
        return "";
      }
      largest.asList().subList(largest.size() * 2 / 3, largest.size()).clear();
      if (body instanceof JsonObject part) {
        part.getAsJsonObject("summary").getAsJsonObject("range").addProperty("exact", false);
      }
      json = Json.GSON.toJson(new MemberAnswer(time, fleetAheadMillis, true, body));
    }
    return json;
  }

  /** The lists of records, which are ranked. A list of numbers or words stays whole. */
  private static Stream<JsonArray> listsIn(JsonElement element) {
    if (element instanceof JsonObject object) {
      return object.asMap().values().stream().flatMap(MemberAnswer::listsIn);
    }
    return element instanceof JsonArray list && !list.isEmpty() && list.get(0).isJsonObject()
        ? Stream.of(list)
        : Stream.empty();
  }

  private static JsonObject adding(String fields, JsonElement to) {
    JsonObject object = to.getAsJsonObject();
    object.asMap().putAll(JsonParser.parseString(fields).getAsJsonObject().asMap());
    return object;
  }
}
