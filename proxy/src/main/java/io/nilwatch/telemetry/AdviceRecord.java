package io.nilwatch.telemetry;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What to do about a window that aborted a transaction naming none of its keys.
 *
 * @param client who opened the window
 * @param lastCommands what they sent under it
 * @param fix the change to the application, which needs no flag
 * @param flag ready to paste into a shell; null when none is advised
 * @param reason why a flag is offered, or why none is
 * @param cost what a wrong declaration does; null without a flag
 * @param wouldLetThrough aborted transactions that the flag covers, most frequent first
 * @param text all of this in one line
 */
public record AdviceRecord(
    String keyPattern,
    ClientRecord client,
    List<String> lastCommands,
    String fix,
    Usage usage,
    @Nullable String flag,
    String reason,
    @Nullable String cost,
    List<Aborted> wouldLetThrough,
    String text) {

  private static final String HEAL = "--heal '";
  private static final String QUOTE = "'\\''";
  private static final String COST =
      "The flag declares that every key it matches, in every client, is watched once per attempt"
          + " and only by a transaction that names it. Where that is wrong, a transaction commits on"
          + " stale data and an update is lost, with no error.";

  /**
   * Counts of how such keys were used. All but the first speak against healing, and take in every
   * key that the flag would match.
   *
   * @param named commits that watched the key once and named it
   */
  public record Usage(
      long named,
      long guardOnly,
      long watchedTwice,
      long ownWrites,
      long emptyTransactions,
      long lostWatches) {
    Usage plus(Usage other) {
      return new Usage(
          named + other.named,
          guardOnly + other.guardOnly,
          watchedTwice + other.watchedTwice,
          ownWrites + other.ownWrites,
          emptyTransactions + other.emptyTransactions,
          lostWatches + other.lostWatches);
    }
  }

  /** Transactions with the same commands and key patterns. */
  public record Aborted(String transaction, long count) {}

  /** Still without a decision on the flag. */
  static AdviceRecord of(Suspect suspect, Usage usage) {
    return new AdviceRecord(
        suspect.keyPattern(),
        suspect.client(),
        suspect.lastCommands(),
        suspect.fix(),
        usage,
        null,
        "",
        null,
        List.of(),
        suspect.fix());
  }

  AdviceRecord with(Usage seen) {
    return new AdviceRecord(
        keyPattern, client, lastCommands, fix, seen, flag, reason, cost, wouldLetThrough, text);
  }

  AdviceRecord withoutFlag(String why) {
    String said = "No flag is advised: " + why + ".";
    return new AdviceRecord(
        keyPattern,
        client,
        lastCommands,
        fix,
        usage,
        null,
        said,
        null,
        List.of(),
        fix + " " + said);
  }

  /**
   * @param witness who has seen the usage
   */
  AdviceRecord withFlag(List<String> globs, String witness, List<Aborted> aborted) {
    String offered = flagFor(globs);
    String said =
        ("The watch had lingered. %s has seen %s commits that watched such a key and named"
                + " it, and no other use.")
            .formatted(witness, usage.named());
    String line =
        "%s %s %s It would have let through: %s. If none of these needs the watch, then until the"
            + " fix is out: %s";
    String list =
        aborted.stream()
            .map(one -> one.count + " x [" + one.transaction + "]")
            .collect(joining(", "));
    return new AdviceRecord(
        keyPattern,
        client,
        lastCommands,
        fix,
        usage,
        offered,
        said,
        COST,
        aborted,
        line.formatted(fix, said, COST, list, offered));
  }

  /** Those of the flag; none if it holds anything else, as a peer's might. */
  List<String> globs() {
    if (flag == null || !flag.startsWith(HEAL) || flag.length() <= HEAL.length()) {
      return List.of();
    }
    List<String> globs =
        Stream.of(flag.substring(HEAL.length(), flag.length() - 1).split("' " + HEAL, -1))
            .map(quoted -> quoted.replace(QUOTE, "'"))
            .toList();
    return flagFor(globs).equals(flag) && globs.stream().allMatch(Suspect::isNarrow)
        ? globs
        : List.of();
  }

  private static String flagFor(List<String> globs) {
    return globs.stream().map(glob -> "--heal " + Text.forShell(glob)).collect(joining(" "));
  }
}
