package io.nilwatch.admin;

import com.google.gson.Gson;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import com.google.gson.JsonSerializer;
import io.nilwatch.telemetry.AdviceRecord;
import io.nilwatch.telemetry.MemberSummary;

/**
 * One member's answer, as it travels. A 0.2.0 member cannot read one that lacks its fields for heal
 * flags, so they go along, with values that make it offer no flag.
 *
 * @param time on the sender's clock, which tells the age of every time in the body
 * @param trimmed whether entries were left out to make it fit
 */
record Part(String time, boolean trimmed, JsonElement body) {
  private static final JsonSerializer<AdviceRecord> ADVICE =
      (advice, type, context) ->
          adding("{usage: {}, reason: '', wouldLetThrough: []}", Json.GSON.toJsonTree(advice));

  private static final Gson WIRE =
      Json.GSON.newBuilder().registerTypeAdapter(AdviceRecord.class, ADVICE).create();

  static Part of(String time, boolean trimmed, Object body) {
    JsonElement tree = WIRE.toJsonTree(body);
    return new Part(
        time, trimmed, body instanceof MemberSummary ? adding("{unhealable: ['*']}", tree) : tree);
  }

  private static JsonObject adding(String fields, JsonElement to) {
    JsonObject object = to.getAsJsonObject();
    object.asMap().putAll(JsonParser.parseString(fields).getAsJsonObject().asMap());
    return object;
  }
}
