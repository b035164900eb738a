package io.nilwatch.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.nilwatch.command.Glob;
import io.nilwatch.command.Key;
import io.nilwatch.event.Cause;
import io.nilwatch.redaction.KeyText;
import io.nilwatch.telemetry.ClientRecord;
import io.nilwatch.telemetry.ConflictRecord;
import io.nilwatch.telemetry.ConflictRecord.WriterRecord;
import io.nilwatch.telemetry.SiteText;
import io.nilwatch.telemetry.TimeRange;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The conflicts that a query asks for. Records hold no secret, so a glob cannot reveal one; a real
 * name finds its key by being redacted in the same way. With {@code counted}, a name means what it
 * does in the summary, and the store picks the time.
 */
final class ConflictFilter implements Predicate<ConflictRecord> {
  static final List<String> PARAMETERS =
      List.of(
          "key",
          "pattern",
          "client",
          "writer",
          "site",
          "service",
          "writerService",
          "reply",
          "counted",
          "cause",
          "database",
          "id",
          "trace",
          "range",
          "since",
          "until");

  private static final int MAX_GLOB_BYTES = 1024;

  /** What redaction writes is no class of characters. */
  private static final Pattern REDACTED = Pattern.compile("(?<!\\\\)\\[redacted:");

  private static final Pattern SPECIAL = Pattern.compile("[*?\\[\\\\]");
  private static final List<String> CAUSES =
      Stream.of(Cause.values()).map(cause -> cause.name().toLowerCase(Locale.ROOT)).toList();

  private final List<Predicate<ConflictRecord>> tests = new ArrayList<>();

  ConflictFilter(Query query, KeyText keyText) {
    String cause = query.text("cause");
    if (cause != null && !CAUSES.contains(cause)) {
      throw new BadQuery("cause must be one of " + String.join(", ", CAUSES));
    }
    requireEqual(cause, ConflictRecord::cause);
    requireEqual(query.text("id"), ConflictRecord::id);
    requireEqual(query.text("service"), ConflictRecord::service);
    requireEqual(query.number("database"), ConflictRecord::database);
    requireEqual(query.text("writerService"), ConflictRecord::countedWriterService);
    requireEqual(query.text("reply"), ConflictRecord::reply);
    String client = query.text("client");
    if (client != null) {
      Predicate<@Nullable String> matches = matcher("client", client);
      tests.add(record -> isCalled(matches, record.client().name(), record.client().address()));
    }
    String trace = query.text("trace");
    if (trace != null) {
      String id = traceId(trace);
      tests.add(
          record ->
              id.equals(record.traceId())
                  || (record.writer() != null && id.equals(record.writer().traceId())));
    }
    if (query.isSet("counted")) {
      requireEqual(query.text("key"), ConflictRecord::key);
      requireEqual(query.text("pattern"), ConflictRecord::countedPattern);
      requireEqual(query.text("writer"), ConflictRecord::countedWriter);
      requireEqual(query.text("site"), ConflictRecord::countedSite);
    } else {
      requireNames(query, keyText);
      requireTime(query);
    }
  }

  private void requireNames(Query query, KeyText keyText) {
    String key = query.text("key");
    if (key != null) {
      Predicate<@Nullable String> matches = matcher("key", key);
      String shown = keyText.show(Key.utf8(key));
      tests.add(record -> shown.equals(record.key()) || matches.test(record.key()));
    }
    String pattern = query.text("pattern");
    if (pattern != null) {
      Predicate<@Nullable String> matches = matcher("pattern", pattern);
      tests.add(record -> matches.test(record.keyPattern()));
    }
    String writer = query.text("writer");
    if (writer != null) {
      Predicate<@Nullable String> matches = matcher("writer", writer);
      tests.add(record -> isCalled(matches, record.writer()));
    }
    String site = query.text("site");
    if (site != null) {
      Predicate<@Nullable String> matches = matcher("site", site);
      tests.add(
          record ->
              isAt(matches, record.client().site())
                  || isAt(matches, record.leakSite())
                  || (record.writer() != null && isAt(matches, record.writer().site())));
    }
  }

  private void requireTime(Query query) {
    TimeRange range = query.range();
    if (!range.equals(TimeRange.ALL)) {
      Instant start = range.start(Instant.now());
      tests.add(record -> !Instant.parse(record.time()).isBefore(start));
    }
    Instant until = query.time("until");
    if (until != null) {
      tests.add(record -> !Instant.parse(record.time()).isAfter(until));
    }
  }

  /** The same search, in which a secret key's real name is redacted unless it is also a glob. */
  static Query redacted(Query query, KeyText keyText) {
    String key = query.text("key");
    return key != null && !SPECIAL.matcher(key).find() && keyText.isSecret(Key.utf8(key))
        ? query.with("key", keyText.show(Key.utf8(key)))
        : query;
  }

  @Override
  public boolean test(ConflictRecord record) {
    return tests.stream().allMatch(test -> test.test(record));
  }

  private void requireEqual(
      @Nullable Object wanted, Function<ConflictRecord, @Nullable Object> field) {
    if (wanted != null) {
      tests.add(record -> wanted.equals(field.apply(record)));
    }
  }

  /** Text always matches itself, so that whatever is shown can be pasted. */
  private static Predicate<@Nullable String> matcher(String name, String text) {
    if (!SPECIAL.matcher(text).find()) {
      return text::equals;
    }
    if (text.getBytes(UTF_8).length > MAX_GLOB_BYTES) {
      throw new BadQuery(name + " must be a glob of at most " + MAX_GLOB_BYTES + " bytes");
    }
    Glob glob = new Glob(REDACTED.matcher(text).replaceAll("\\\\$0"));
    return shown -> shown != null && (text.equals(shown) || glob.matches(Key.utf8(shown)));
  }

  /** Jaeger leaves out an id's leading zeros. */
  private static String traceId(String text) {
    if (!text.matches("\\p{XDigit}{16,32}")) {
      throw new BadQuery("trace must be a whole trace id, of 16 to 32 hexadecimal digits");
    }
    return "0".repeat(32 - text.length()) + text.toLowerCase(Locale.ROOT);
  }

  private static boolean isAt(Predicate<@Nullable String> matches, @Nullable String site) {
    return SiteText.frames(site).stream()
        .flatMap(
            frame -> Stream.of(frame.toString(), frame.place(), frame.file(), frame.function()))
        .anyMatch(matches);
  }

  private static boolean isCalled(
      Predicate<@Nullable String> matches, @Nullable WriterRecord writer) {
    return writer != null
        && (isCalled(matches, writer.name(), writer.address())
            || matches.test(writer.service())
            || matches.test(writer.instance()));
  }

  private static boolean isCalled(
      Predicate<@Nullable String> matches, @Nullable String name, String address) {
    return matches.test(name)
        || matches.test(address)
        || matches.test(ClientRecord.hostOf(address));
  }
}
