package io.nilwatch.telemetry;

import static java.util.stream.Collectors.joining;

import java.util.List;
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
      long lostWatches) {}

  /** Transactions with the same commands and key patterns. */
  public record Aborted(String transaction, long count) {}

  static AdviceRecord withoutFlag(Suspect suspect, Usage usage, String why) {
    String reason = "No flag is advised: " + why + ".";
    return new AdviceRecord(
        suspect.keyPattern(),
        suspect.client(),
        suspect.lastCommands(),
        suspect.fix(),
        usage,
        null,
        reason,
        null,
        List.of(),
        suspect.fix() + " " + reason);
  }

  static AdviceRecord withFlag(Suspect suspect, Usage usage, List<Aborted> aborted) {
    String flag =
        suspect.globs().stream()
            .map(glob -> "--heal '" + glob.replace("'", "'\\''") + "'")
            .collect(joining(" "));
    String reason =
        ("The watch had lingered. This proxy has seen %s commits that watched such a key and named"
                + " it, and no other use.")
            .formatted(usage.named());
    String text =
        "%s %s %s It would have let through: %s. If none of these needs the watch, then until the"
            + " fix is out: %s";
    String list =
        aborted.stream()
            .map(one -> one.count + " x [" + one.transaction + "]")
            .collect(joining(", "));
    return new AdviceRecord(
        suspect.keyPattern(),
        suspect.client(),
        suspect.lastCommands(),
        suspect.fix(),
        usage,
        flag,
        reason,
        COST,
        aborted,
        text.formatted(suspect.fix(), reason, COST, list, flag));
  }
}
