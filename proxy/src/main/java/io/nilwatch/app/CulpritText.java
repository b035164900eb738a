package io.nilwatch.app;

import static java.util.stream.Collectors.joining;

import io.nilwatch.telemetry.Summary.Culprit;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What changed a key, and how sure that is, in the report's words. */
final class CulpritText {
  private static final int INSTANCES = 3;

  private CulpritText() {}

  static String blame(Culprit culprit) {
    return switch (culprit.cause()) {
      case "own_write" -> culprit.command() + " by " + culprit.writer() + " itself";
      case "local_write" ->
          culprit.writer() == null
              ? "a write through this proxy"
              : culprit.command() + " by " + culprit.writer();
      case "peer_write" ->
          "%s by %s on %s".formatted(culprit.command(), culprit.writer(), instances(culprit));
      case "external_write" -> outsider(culprit.peersHeard());
      case "expired" -> "the key's expiry";
      case "removed" -> "the key's removal";
      case "flushed" -> "a flush of the database";
      case "provoked" -> "a nil that --provoke gave";
      case "guard_lost" -> "a guard lost to a fault";
      default -> "an unknown cause";
    };
  }

  /** Where no writer is named, only the key can be certain. */
  static String certainty(Culprit culprit) {
    long probable = culprit.conflicts() - culprit.confirmed();
    String subject = culprit.command() == null ? "key " : "";
    if (probable == 0 || culprit.confirmed() == 0) {
      return subject + (probable == 0 ? "confirmed" : "probable");
    }
    return String.format(
        Locale.ROOT, "%sconfirmed in %,d, probable in %,d", subject, culprit.confirmed(), probable);
  }

  private static String instances(Culprit culprit) {
    List<String> all = culprit.instances();
    return all.stream().limit(INSTANCES).collect(joining(", "))
        + (all.size() > INSTANCES ? " and others" : "");
  }

  private static String outsider(@Nullable String peersHeard) {
    return switch (Objects.requireNonNullElse(peersHeard, "")) {
      case "" -> "a write from outside this proxy";
      case "all" -> "a write from outside the fleet";
      case "sampled" -> "an unnamed write (the fleet was past its budget, and was not asked)";
      case "none" -> "an unnamed write (the sidecar was cut off from the fleet)";
      default -> "an unnamed write (not every member was heard)";
    };
  }
}
