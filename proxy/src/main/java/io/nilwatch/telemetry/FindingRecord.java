package io.nilwatch.telemetry;

import io.nilwatch.redaction.KeyText;
import io.nilwatch.rules.Finding;
import io.nilwatch.rules.Rule;
import io.nilwatch.rules.Severity;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The sightings of one rule on one key pattern and line: an entry of {@code /api/findings}. The
 * client and the example are those of the latest sighting, or of the latest certain one if there
 * was any.
 *
 * @param problem what happened, in one sentence; of a refusal only if every sighting was refused
 * @param inRange how many of the sightings are in a summary's range
 * @param possible whether correct code can look the same as every sighting so far
 * @param certainty the same in a word: {@code possible} or {@code observed}
 * @param refused how many of the sightings were answered with an error
 * @param suggestion for a retry storm that turns would cure, why and with which flag
 * @param steps the example, with each command's site
 * @param race the lost update, if one was seen
 */
public record FindingRecord(
    String rule,
    String problem,
    String keyPattern,
    long count,
    long inRange,
    long refused,
    boolean possible,
    String certainty,
    Severity severity,
    @Nullable String innocentReading,
    List<String> example,
    String fix,
    @Nullable String suggestion,
    ClientRecord client,
    String firstSeen,
    String lastSeen,
    @Nullable String site,
    List<StepRecord> steps,
    @Nullable RaceRecord race) {
  /** A command with its keys, or a remark in parentheses. */
  public record StepRecord(String command, @Nullable String site) {
    private static final int MAX_STEPS = 16;
    private static final int MAX_KEYS = 4;

    static List<StepRecord> of(List<Finding.Step> steps, KeyText keyText) {
      return steps.stream().limit(MAX_STEPS).map(step -> of(step, keyText)).toList();
    }

    static StepRecord of(Finding.Step step, KeyText keyText) {
      StringBuilder text = new StringBuilder(KeyText.printable(step.command()));
      step.keys().stream().limit(MAX_KEYS).forEach(key -> text.append(" " + keyText.show(key)));
      int more = step.keys().size() - MAX_KEYS;
      return new StepRecord(
          more > 0 ? text + " (and " + more + " more)" : text.toString(), SiteText.of(step.site()));
    }

    public String text() {
      return command + SiteText.place(" at ", site);
    }
  }

  /** A stale read, the rival's write that made it so, and the write that overwrote that. */
  public record RaceRecord(StepRecord read, StepRecord rival, StepRecord write) {}

  /** A 0.2.0 member sends no steps. */
  public FindingRecord {
    steps =
        Objects.requireNonNullElseGet(
            steps,
            () ->
                example == null
                    ? List.of()
                    : example.stream().map(step -> new StepRecord(step, null)).toList());
  }

  List<String> name() {
    return List.of("finding", rule, keyPattern, String.valueOf(SiteText.lineOf(site)));
  }

  /** Its rule, key pattern and any line, by which a link opens it on the page. */
  String label() {
    return rule + " " + keyPattern + (site == null ? "" : " " + SiteText.lineOf(site));
  }

  /** A later version's member may know rules that this one does not. */
  static String refusal(String rule) {
    return Stream.of(Rule.values())
        .filter(known -> known.id().equals(rule))
        .map(Rule::refusal)
        .findFirst()
        .orElse("A command was refused.");
  }

  /** The example in one line. */
  public String sent() {
    return String.join("; ", steps.stream().map(StepRecord::text).toList());
  }

  /** For a group of many patterns and lines. */
  FindingRecord under(String pattern) {
    return with(pattern, null, inRange, suggestion);
  }

  FindingRecord within(long sightings) {
    return with(keyPattern, site, sightings, suggestion);
  }

  FindingRecord advisedBy(List<TurnAdvice> advice) {
    if (!rule.equals(Rule.RETRY_STORM.id())) {
      return this;
    }
    return with(
        keyPattern,
        site,
        inRange,
        advice.stream()
            .filter(one -> one.flag() != null && one.keyPattern().equals(keyPattern))
            .map(one -> one.reason() + " Add " + one.flag())
            .findFirst()
            .orElse(null));
  }

  private FindingRecord with(
      String pattern, @Nullable String line, long sightings, @Nullable String suggested) {
    return new FindingRecord(
        rule,
        problem,
        pattern,
        count,
        sightings,
        refused,
        possible,
        certainty,
        severity,
        innocentReading,
        example,
        fix,
        suggested,
        client,
        firstSeen,
        lastSeen,
        line,
        steps,
        race);
  }

  FindingRecord plus(FindingRecord other) {
    return plus(
        other,
        isBefore(other.lastSeen, lastSeen) ? this : other,
        isBefore(other.firstSeen, firstSeen) ? other : this);
  }

  /** The same for a sighting that is known to be later, which saves reading the times. */
  FindingRecord followedBy(FindingRecord next) {
    return plus(next, next, this);
  }

  private FindingRecord plus(FindingRecord other, FindingRecord later, FindingRecord earlier) {
    FindingRecord certain = possible ? other : this;
    FindingRecord shown = possible == other.possible ? later : certain;
    return new FindingRecord(
        rule,
        refused < count ? problem : other.problem,
        keyPattern,
        count + other.count,
        inRange + other.inRange,
        refused + other.refused,
        shown.possible,
        shown.certainty,
        shown.severity,
        shown.innocentReading,
        shown.example,
        shown.fix,
        suggestion == null ? other.suggestion : suggestion,
        shown.client,
        earlier.firstSeen,
        later.lastSeen,
        shown.site,
        shown.steps,
        shown.race);
  }

  private static boolean isBefore(String time, String other) {
    return Text.BY_TIME.compare(time, other) < 0;
  }

  String logLine() {
    return "%s (%s) pattern=%s%s count=%s client=%s example=%s fix: %s%s%s"
        .formatted(
            rule,
            certainty,
            Text.quoted(keyPattern),
            SiteText.logField(site),
            count,
            client.logText(),
            Text.quoted(sent()),
            fix,
            innocentReading == null ? "" : " " + innocentReading,
            suggestion == null ? "" : " " + suggestion);
  }
}
