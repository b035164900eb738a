package io.nilwatch.app;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Comparator.comparing;
import static java.util.Map.entry;
import static java.util.stream.Collectors.joining;

import com.google.gson.GsonBuilder;
import io.nilwatch.note.Site.Frame;
import io.nilwatch.rules.Rule;
import io.nilwatch.rules.Severity;
import io.nilwatch.telemetry.FindingRecord;
import io.nilwatch.telemetry.FindingRecord.StepRecord;
import io.nilwatch.telemetry.SiteText;
import java.io.IOException;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A check's findings as a SARIF 2.1.0 log, from which a pull request shows them at their lines. */
final class Sarif {
  /** GitHub turns down a whole log if one result has no file. */
  private static final Place NOWHERE = new Place("no-line-known", 1, "");

  private record Place(String path, int line, String function) {}

  private final SourceFiles sources;
  private final Map<String, Integer> fingerprints = new HashMap<>();

  private Sarif(SourceFiles sources) {
    this.sources = sources;
  }

  /**
   * @param result null while there is none, which the log then says
   * @param directory where to look for the source
   */
  static void write(Path file, @Nullable CheckResult result, Path directory) throws IOException {
    List<FindingRecord> findings = result == null ? List.of() : result.summary().findings();
    List<Frame> frames =
        findings.stream()
            .flatMap(Sarif::sitesOf)
            .flatMap(site -> SiteText.frames(site).stream())
            .toList();
    try {
      Sarif sarif = new Sarif(new SourceFiles(directory, frames));
      Object log = object(entry("version", "2.1.0"), entry("runs", List.of(sarif.run(result))));
      Files.createDirectories(file.toAbsolutePath().resolveSibling(""));
      Files.writeString(
          file, new GsonBuilder().setPrettyPrinting().disableHtmlEscaping().create().toJson(log));
    } catch (IOException e) {
      throw new IOException("cannot write %s (--sarif): %s".formatted(file, Parse.reason(e)), e);
    }
  }

  private Object run(@Nullable CheckResult result) {
    Object driver =
        object(
            entry("name", "nilwatch"),
            entry("version", Nilwatch.version()),
            entry("rules", Stream.of(Rule.values()).map(Sarif::rule).toList()));
    List<Object> results = new ArrayList<>();
    if (result != null) {
      // In the order of their lines, so that those of one function keep their numbers.
      result.summary().findings().stream()
          .sorted(
              comparing((FindingRecord it) -> placeOf(it).line).thenComparing(FindingRecord::sent))
          .forEach(it -> results.add(result(it, result.failing().contains(it))));
    }
    boolean whole = result != null && (result.passed() || result.status() == Check.FINDINGS);
    return object(
        entry("tool", Map.of("driver", driver)),
        entry("invocations", List.of(Map.of("executionSuccessful", whole))),
        entry("results", results));
  }

  private static Object rule(Rule rule) {
    return object(entry("id", rule.id()), entry("shortDescription", text(rule.problem())));
  }

  private Object result(FindingRecord finding, boolean fails) {
    Place place = placeOf(finding);
    List<Object> steps =
        stepsOf(finding).stream()
            .flatMap(step -> placeOf(step.site()).map(at -> location(at, step.command())).stream())
            .toList();
    String passing = finding.severity() == Severity.HINT ? "note" : "warning";
    Map<String, Object> result =
        object(
            entry("ruleId", finding.rule()),
            entry("level", fails ? "error" : passing),
            entry("message", text(message(finding))),
            entry("locations", List.of(location(place, finding.problem()))),
            entry("occurrenceCount", finding.count()),
            entry("partialFingerprints", Map.of("nilwatch/v1", fingerprint(finding, place))));
    if (!steps.isEmpty()) {
      Object flow = Map.of("locations", steps.stream().map(it -> Map.of("location", it)).toList());
      result.put("codeFlows", List.of(Map.of("threadFlows", List.of(flow))));
      result.put("relatedLocations", steps.stream().distinct().toList());
    }
    return result;
  }

  private static String message(FindingRecord finding) {
    return Stream.of(
            "%s (%s, on %s)"
                .formatted(finding.problem(), finding.severity().word(), finding.keyPattern()),
            stepsOf(finding).stream().map(StepRecord::text).collect(joining("; ", "", ".")),
            "Fix: " + finding.fix(),
            finding.innocentReading())
        .filter(Objects::nonNull)
        .collect(joining("\n"));
  }

  /** It has no line number, so that it outlasts edits above the line. */
  private String fingerprint(FindingRecord finding, Place place) {
    String name =
        String.join("\n", finding.rule(), finding.keyPattern(), place.path, place.function);
    return UUID.nameUUIDFromBytes(name.getBytes(UTF_8))
        + ":"
        + fingerprints.merge(name, 1, Integer::sum);
  }

  private static List<StepRecord> stepsOf(FindingRecord finding) {
    FindingRecord.RaceRecord race = finding.race();
    return race == null
        ? finding.steps()
        : RaceReport.rolesIn(race).entrySet().stream()
            .map(
                it ->
                    new StepRecord(
                        it.getKey() + ": " + it.getValue().command(), it.getValue().site()))
            .toList();
  }

  private static Stream<String> sitesOf(FindingRecord finding) {
    return Stream.concat(
            Stream.ofNullable(finding.site()), stepsOf(finding).stream().map(StepRecord::site))
        .filter(Objects::nonNull);
  }

  private Place placeOf(FindingRecord finding) {
    return sitesOf(finding).flatMap(site -> placeOf(site).stream()).findFirst().orElse(NOWHERE);
  }

  /** The innermost frame that is in the repository, and not in a library. */
  private Optional<Place> placeOf(@Nullable String site) {
    return SiteText.frames(site).stream()
        .flatMap(
            frame ->
                sources
                    .pathOf(frame)
                    .map(it -> new Place(it, frame.line(), frame.function()))
                    .stream())
        .findFirst();
  }

  private static Object location(Place place, String message) {
    String uri = URLEncoder.encode(place.path, UTF_8).replace("+", "%20").replace("%2F", "/");
    Object physical =
        object(
            entry("artifactLocation", Map.of("uri", uri)),
            entry("region", Map.of("startLine", Math.max(1, place.line))));
    return object(entry("physicalLocation", physical), entry("message", text(message)));
  }

  /** Brackets would make a link of a key, and braces a placeholder. */
  private static Object text(String plain) {
    return Map.of("text", plain.replaceAll("[\\\\\\[\\]]", "\\\\$0").replaceAll("[{}]", "$0$0"));
  }

  /** Sorted, so that two runs give the same bytes. */
  @SafeVarargs
  private static Map<String, Object> object(Map.Entry<String, ?>... members) {
    Map<String, Object> object = new TreeMap<>();
    for (Map.Entry<String, ?> member : members) {
      object.put(member.getKey(), member.getValue());
    }
    return object;
  }
}
