package io.nilwatch.admin;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParseException;
import com.google.gson.JsonPrimitive;
import com.google.gson.Strictness;
import com.google.gson.reflect.TypeToken;
import java.lang.reflect.RecordComponent;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Reads a member's {@link MemberAnswer}, which may be anything, into records that keep their
 * contract.
 */
final class MemberAnswerReader {
  private static final Gson STRICT = new GsonBuilder().setStrictness(Strictness.STRICT).create();
  private static final Set<String> TIMES =
      Set.of("time", "since", "completeSince", "start", "firstSeen", "lastSeen");
  private static final Set<String> CLIENTS = Set.of("client", "holder");
  private static final Duration FARTHEST = Duration.ofDays(100 * 365);

  /** The counts of the largest fleet add up to less than a long holds. */
  private static final double LARGEST = 1e15;

  /** A body whose times are on the fleet's clock, and whose clients name their instance. */
  record Read<T>(String instance, T body, boolean trimmed) {}

  private final String instance;
  private final long fleetAheadMillis;

  private MemberAnswerReader(String instance, long fleetAheadMillis) {
    this.instance = instance;
    this.fleetAheadMillis = fleetAheadMillis;
  }

  /** Null if it is malformed or lacks a field. Fields of a later version are ignored. */
  static <T> @Nullable Read<T> read(String json, TypeToken<T> type, String instance) {
    try {
      MemberAnswer part = STRICT.fromJson(json, MemberAnswer.class);
      if (!isSound(part)) {
        return null;
      }
      new MemberAnswerReader(instance, (long) part.fleetAheadMillis()).adapt(part.body());
      T body = STRICT.fromJson(part.body(), type);
      return isSound(body) ? new Read<>(instance, body, part.trimmed()) : null;
    } catch (JsonParseException | DateTimeException | NumberFormatException malformed) {
      return null;
    }
  }

  private void adapt(JsonElement element) {
    if (element.isJsonArray()) {
      element.getAsJsonArray().forEach(this::adapt);
    } else if (element instanceof JsonObject object) {
      for (Map.Entry<String, JsonElement> field : object.entrySet()) {
        if (TIMES.contains(field.getKey())) {
          field.setValue(moved(field.getValue(), fleetAheadMillis));
        } else if (CLIENTS.contains(field.getKey()) && field.getValue() instanceof JsonObject to) {
          to.addProperty("instance", instance);
        } else {
          adapt(field.getValue());
        }
      }
      if (object.get("fleetTime") instanceof JsonPrimitive fixed) {
        object.add("time", moved(fixed, 0));
      }
    }
  }

  private static JsonElement moved(JsonElement time, long millis) {
    Instant then =
        Instant.parse(String.valueOf(STRICT.fromJson(time, String.class))).plusMillis(millis);
    if (Duration.between(then, Instant.now()).abs().compareTo(FARTHEST) > 0) {
      throw new DateTimeException("too far off");
    }
    return STRICT.toJsonTree(then.toString());
  }

  /** Gson leaves a missing field null, whatever its declaration says. */
  private static boolean isSound(@Nullable Object value) {
    if (value instanceof Record record) {
      for (RecordComponent component : record.getClass().getRecordComponents()) {
        Object field = valueOf(component, record);
        boolean optional = component.getAnnotatedType().isAnnotationPresent(Nullable.class);
        if (!(field == null ? optional : isSound(field))) {
          return false;
        }
      }
      return true;
    }
    if (value instanceof List<?> list) {
      return list.stream().allMatch(MemberAnswerReader::isSound);
    }
    if (value instanceof Number number) {
      double least = number instanceof Double ? -LARGEST : 0;
      return number.doubleValue() >= least && number.doubleValue() <= LARGEST;
    }
    return value != null;
  }

  private static @Nullable Object valueOf(RecordComponent component, Record record) {
    try {
      return component.getAccessor().invoke(record);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(component.toString(), e);
    }
  }
}
