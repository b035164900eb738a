package io.nilwatch.telemetry;

import io.nilwatch.rules.Severity;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** One-line messages, rate-limited by topic so that a storm of one kind cannot hide another. */
final class Log {
  static final int LINES_PER_PERIOD = 20;
  static final Duration PERIOD = Duration.ofSeconds(10);

  private static final int FRAMES = 8;
  private static final int CAUSES = 4;
  private static final Pattern UNPRINTABLE = Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]");
  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSSX").withZone(ZoneOffset.UTC);

  enum Topic {
    INFO("INFO"),
    CONFLICT("INFO"),
    ADVICE("WARN"),
    HEALED("INFO"),
    RESCUED("WARN"),
    FINDING("WARN"),
    TURNS("INFO"),
    WARNING("WARN"),
    /** A warning with a limit and a count of its own. */
    ABORT("WARN"),
    BUG("ERROR");

    private final String level;

    Topic(String level) {
      this.level = level;
    }

    private String jsonName() {
      return Text.of(this == ABORT ? WARNING : this);
    }
  }

  private final Map<Topic, Long> offered = new EnumMap<>(Topic.class);
  private final Map<Topic, Long> leftOut = new ConcurrentHashMap<>();

  /** When each thing that is logged once may be logged again. The rate limit bounds it. */
  private final Map<List<?>, Long> quietUntil = new HashMap<>();

  private final LogFormat format;
  private final LogScope scope;
  private final Consumer<String> sink;
  private final LongSupplier nanoTime;
  private long periodStart;

  Log(LogFormat format, LogScope scope, Consumer<String> sink, LongSupplier nanoTime) {
    this.scope = scope;
    this.format = format;
    this.sink = sink;
    this.nanoTime = nanoTime;
    this.periodStart = nanoTime.getAsLong();
  }

  /** Returns false, without building the message, if the topic is over its limit. */
  boolean write(Topic topic, Supplier<String> message) {
    return write(topic, message, null);
  }

  /** In JSON, the record that the message sums up goes with it, under the topic's name. */
  boolean write(Topic topic, Supplier<String> message, @Nullable Record details) {
    boolean allowed = offered.merge(topic, 1L, Long::sum) <= LINES_PER_PERIOD;
    if (allowed) {
      print(topic, message.get(), details);
    } else {
      leaveOut(topic);
    }
    return allowed;
  }

  /** Writes nothing if a line with the same gist was written less than so long ago. */
  void writeOnce(
      Duration per, List<?> gist, Topic topic, Supplier<String> message, @Nullable Record details) {
    if (!quietUntil.containsKey(gist) && write(topic, message, details)) {
      quietUntil.put(gist, nanoTime.getAsLong() + per.toNanos());
    }
  }

  /** Counts a line that will not be written. Any thread may call. */
  void leaveOut(Topic topic) {
    leftOut.merge(topic, 1L, Long::sum);
  }

  /** Leaves out exception messages, which can quote a value. */
  void bug(Throwable fault) {
    StringBuilder line = new StringBuilder("a fault in nilwatch; please report it:");
    Throwable cause = fault;
    for (int depth = 0; cause != null && depth < CAUSES; depth++, cause = cause.getCause()) {
      line.append(depth == 0 ? " " : " caused by ").append(cause.getClass().getName());
      Arrays.stream(cause.getStackTrace()).limit(FRAMES).forEach(f -> line.append(" at " + f));
    }
    write(Topic.BUG, line::toString);
  }

  void tick() {
    quietUntil.values().removeIf(time -> nanoTime.getAsLong() - time >= 0);
    if (nanoTime.getAsLong() - periodStart >= PERIOD.toNanos()) {
      endPeriod();
    }
  }

  void endPeriod() {
    periodStart = nanoTime.getAsLong();
    offered.clear();
    for (Topic topic : Topic.values()) {
      Long count = leftOut.remove(topic);
      if (count != null) {
        print(topic, "suppressed " + count + " " + Text.of(topic) + " lines", null);
      }
    }
  }

  private boolean isInScope(Topic topic, @Nullable Record details) {
    return switch (scope) {
      case ALL -> true;
      case URGENT ->
          details instanceof FindingRecord finding
              ? finding.severity() == Severity.MISTAKE
              : !topic.level.equals("INFO");
      case BUGS -> topic == Topic.BUG;
    };
  }

  private void print(Topic topic, String message, @Nullable Record details) {
    if (!isInScope(topic, details)) {
      return;
    }
    String oneLine = UNPRINTABLE.matcher(message).replaceAll("?");
    String time = TIME.format(Instant.now());
    sink.accept(
        switch (format) {
          case TEXT -> time + " " + topic.level + " " + oneLine;
          case JSON -> json(time, topic, oneLine, details);
        });
  }

  private static String json(String time, Topic topic, String message, @Nullable Record details) {
    Map<String, Object> line = new LinkedHashMap<>();
    line.put("time", time);
    line.put("level", topic.level);
    line.put("topic", topic.jsonName());
    line.put("message", message);
    if (details != null) {
      line.put(topic.jsonName(), details);
    }
    return Json.GSON.toJson(line);
  }
}
