package io.nilwatch.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.handler.codec.http.QueryStringDecoder;
import io.netty.handler.codec.http.QueryStringEncoder;
import io.nilwatch.telemetry.TimeRange;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The parameters of a request, or of a question to the fleet, which has the same form. Reading one
 * that is wrong throws {@link BadQuery}. Immutable.
 */
final class Query {
  private static final int MAX_PARAMETERS = 1024;
  private static final int DEFAULT_LIMIT = 100;
  private static final Pattern RANGE = Pattern.compile("[1-9]\\d{0,4}[smh]");
  private static final Instant LAST_TIME = Instant.parse("9999-12-31T23:59:59Z");

  private final String path;
  private final Map<String, List<String>> parameters;

  private Query(String path, Map<String, List<String>> parameters) {
    this.path = path;
    this.parameters = new TreeMap<>(parameters);
  }

  /** A semicolon is part of a value, as it may be of a key. */
  static Query of(String uri) {
    try {
      QueryStringDecoder decoded = new QueryStringDecoder(uri, UTF_8, true, MAX_PARAMETERS, true);
      return new Query(decoded.path(), decoded.parameters());
    } catch (IllegalArgumentException badEscape) {
      throw new BadQuery("malformed request");
    }
  }

  String path() {
    return path;
  }

  Query with(String name, String value) {
    Query changed = new Query(path, parameters);
    changed.parameters.put(name, List.of(value));
    return changed;
  }

  Query without(String... names) {
    Query changed = new Query(path, parameters);
    changed.parameters.keySet().removeAll(List.of(names));
    return changed;
  }

  /** The same text for the same parameters, in whatever order they came. */
  String toUri(String name) {
    QueryStringEncoder uri = new QueryStringEncoder(name);
    parameters.forEach((key, values) -> values.forEach(value -> uri.addParam(key, value)));
    return uri.toString();
  }

  Query allowing(Collection<String> known) {
    for (String name : parameters.keySet()) {
      if (!known.contains(name)) {
        // Anything but a short word may be a key that was pasted without "key=".
        String shown = name.matches("[A-Za-z_]{1,12}") ? " " + name : "";
        throw new BadQuery("unknown parameter" + shown + "; use " + String.join(", ", known));
      }
    }
    return this;
  }

  boolean isEmpty() {
    return parameters.isEmpty();
  }

  boolean isForFleet() {
    List<String> scope = parameters.getOrDefault("scope", List.of("instance"));
    if (!scope.equals(List.of("instance")) && !scope.equals(List.of("fleet"))) {
      throw new BadQuery("scope must be either instance or fleet");
    }
    return scope.contains("fleet");
  }

  @Nullable String text(String name) {
    List<String> values = parameters.getOrDefault(name, List.of());
    if (values.size() > 1) {
      throw new BadQuery(name + " is given more than once");
    }
    if (values.contains("")) {
      throw new BadQuery(name + " is empty; give it a value or leave it out");
    }
    return values.isEmpty() ? null : values.get(0);
  }

  @Nullable Integer number(String name) {
    String text = text(name);
    if (text != null && !text.matches("\\d{1,9}")) {
      throw new BadQuery(name + " must be one whole number from 0 to 999999999");
    }
    return text == null ? null : Integer.valueOf(text);
  }

  boolean isSet(String name) {
    String text = text(name);
    if (text != null && !text.equals("true") && !text.equals("false")) {
      throw new BadQuery(name + " must be true or false");
    }
    return "true".equals(text);
  }

  int limit() {
    return Objects.requireNonNullElse(number("limit"), DEFAULT_LIMIT);
  }

  @Nullable Instant time(String name) {
    String text = text(name);
    return text == null ? null : time(name, text);
  }

  Instant until() {
    return Objects.requireNonNullElse(time("until"), LAST_TIME);
  }

  static Instant time(String name, String text) {
    try {
      Instant time = Instant.parse(text);
      if (time.isBefore(Instant.EPOCH) || time.isAfter(LAST_TIME)) {
        throw new BadQuery(name + " must have a year from 1970 to 9999");
      }
      return time;
    } catch (DateTimeParseException malformed) {
      throw new BadQuery(name + " must have a time such as 2030-01-31T12:00:00Z");
    }
  }

  /** From {@code range} or {@code since}; all time without either. */
  TimeRange range() {
    String range = text("range");
    Instant since = time("since");
    if (since != null) {
      if (range != null) {
        throw new BadQuery("give either range or since, not both");
      }
      return TimeRange.from(since);
    }
    if (range == null || range.equals("all")) {
      return TimeRange.ALL;
    }
    if (!RANGE.matcher(range).matches()) {
      throw new BadQuery("range must be all, or a duration such as 30s, 5m or 1h");
    }
    return TimeRange.ofLast(Duration.parse("PT" + range));
  }

  /** Moves the times from the clock of a 0.2.0 member that asks, which it gave as {@code now}. */
  Query onOwnClock(Instant ownNow) {
    Instant askersNow = time("now");
    Query moved = without("now");
    for (String name : List.of("since", "until")) {
      Instant time = time(name);
      if (askersNow != null && time != null) {
        Instant own = time.plus(Duration.between(askersNow, ownNow));
        own = own.isBefore(Instant.EPOCH) ? Instant.EPOCH : own;
        moved = moved.with(name, (own.isAfter(LAST_TIME) ? LAST_TIME : own).toString());
      }
    }
    return moved;
  }
}
