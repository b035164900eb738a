package io.nilwatch.doctor;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.regex.Pattern;

/** What the doctor found, as text for a terminal and as an exit status. */
public final class Diagnosis {
  private static final int SOMETHING_FAILS = 1;
  private static final int NOT_CHECKED = 3;
  private static final int WIDTH = 100;
  private static final int MAX_ADDRESSES = 6;
  private static final Pattern NOT_PLAIN = Pattern.compile("[^\\w.@:-]");

  private final List<ServerReport> reports;
  private final boolean sidesUseUpstream;

  Diagnosis(List<ServerReport> reports, boolean sidesUseUpstream) {
    this.reports = reports;
    this.sidesUseUpstream = sidesUseUpstream;
  }

  /** 0 if all that the settings ask for works, 1 if not, and 3 if a server could not be checked. */
  public int exitStatus() {
    if (reports.stream().anyMatch(report -> !report.failure().isEmpty())) {
      return NOT_CHECKED;
    }
    return reports.stream().allMatch(ServerReport::isHealthy) ? 0 : SOMETHING_FAILS;
  }

  public String text() {
    StringBuilder out = new StringBuilder();
    reports.stream()
        .collect(groupingBy(ServerReport::outcome, LinkedHashMap::new, toList()))
        .values()
        .forEach(alike -> print(alike, out));
    reports.stream()
        .map(ServerReport::user)
        .filter(user -> !user.isEmpty())
        .findFirst()
        .ifPresent(user -> wrap("", footer(user), out));
    return out.toString().stripTrailing() + "\n";
  }

  private static void print(List<ServerReport> alike, StringBuilder out) {
    ServerReport report = alike.get(0);
    String addresses =
        alike.stream().limit(MAX_ADDRESSES).map(ServerReport::address).collect(joining(", "))
            + (alike.size() > MAX_ADDRESSES
                ? " and %d more".formatted(alike.size() - MAX_ADDRESSES)
                : "");
    if (!report.failure().isEmpty()) {
      wrap("", addresses + ": not checked", out);
      wrap("  ", report.failure(), out);
    } else {
      String user = report.user().isEmpty() ? "" : ", as user " + report.user();
      String figures = alike.size() > 1 ? "; the figures are the first's" : "";
      wrap("", addresses + ": " + report.kind() + user + figures, out);
    }
    for (Feature feature : report.features()) {
      String name = feature.name().replaceFirst("^ ", "  ");
      wrap("  %-7s %-26s ".formatted(feature.status().text(), name), feature.detail(), out);
    }
    if (!report.missingRights().isEmpty()) {
      out.append(
          "\nTo grant what is missing, type this into redis-cli on %s, and save the ACL:\n"
              .formatted(alike.size() > 1 ? "each of them" : "that server"));
      out.append(
          "  ACL SETUSER %s %s\n"
              .formatted(report.user(), String.join(" ", report.missingRights())));
    }
    out.append('\n');
  }

  private String footer(String user) {
    String whose =
        sidesUseUpstream
            ? "The proxy's own connections log in as %s, but each application's user still needs"
                + " +info or +command. To check one, give its login to --upstream."
            : "This holds for user %s. The proxy's own connections log in as each application's"
                + " user, so check each: --upstream redis://USER@HOST:PORT"
                + " --upstream-password-file FILE.";
    return whose.formatted(user) + " Nothing was written, but refusals show in ACL LOG.";
  }

  /** Continues under the start of the text. */
  private static void wrap(String lead, String text, StringBuilder out) {
    StringBuilder line = new StringBuilder(lead);
    for (String word : text.strip().split(" ", -1)) {
      if (line.length() > lead.length() && line.length() + word.length() > WIDTH) {
        out.append(line.toString().stripTrailing()).append('\n');
        line = new StringBuilder(" ".repeat(lead.length()));
      }
      line.append(word).append(' ');
    }
    out.append(line.toString().stripTrailing()).append('\n');
  }

  /** One argument for {@code redis-cli}, with nothing in it that a shell would expand. */
  static String quoted(String latin1) {
    String escaped =
        NOT_PLAIN
            .matcher(latin1)
            .replaceAll(odd -> "\\\\x%02x".formatted((int) odd.group().charAt(0)));
    return escaped.equals(latin1) && !latin1.isEmpty() ? latin1 : '"' + escaped + '"';
  }
}
