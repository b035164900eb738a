package io.nilwatch.telemetry;

import io.nilwatch.event.Healing;
import io.nilwatch.redaction.KeyText;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Transactions of one kind that healing or a rescue let through.
 *
 * @param keyPattern that of the first key whose watch was dropped
 * @param transaction its commands and key patterns
 * @param inRange how many of them are in a summary's range
 * @param knownChanged how many of them had a key that is known to have changed; the others may have
 *     had
 * @param keys the keys whose watches were dropped for the latest
 * @param client who sent the latest
 * @param leakSite for a rescue, the line that left its watch behind
 */
public record HealedRecord(
    String keyPattern,
    String transaction,
    long count,
    long inRange,
    long knownChanged,
    List<String> keys,
    ClientRecord client,
    String lastSeen,
    @Nullable String leakSite) {

  static HealedRecord of(Healing healing, KeyText keyText) {
    return new HealedRecord(
        keyText.pattern(healing.keys().get(0)),
        Text.ofTransaction(healing.transaction(), keyText),
        1,
        1,
        healing.changed() ? 1 : 0,
        Text.ofKeys(healing.keys(), keyText),
        ClientRecord.of(healing.client()),
        Text.ofNanoTime(System.nanoTime()),
        SiteText.of(healing.rescuedFrom()));
  }

  List<String> name() {
    return List.of("healed", keyPattern, transaction, String.valueOf(SiteText.lineOf(leakSite)));
  }

  HealedRecord plus(HealedRecord later) {
    return new HealedRecord(
        keyPattern,
        transaction,
        count + later.count,
        inRange + later.inRange,
        knownChanged + later.knownChanged,
        later.keys,
        later.client,
        later.lastSeen,
        later.leakSite);
  }

  HealedRecord within(long times) {
    return new HealedRecord(
        keyPattern, transaction, count, times, knownChanged, keys, client, lastSeen, leakSite);
  }

  String logLine() {
    String what =
        leakSite == null
            ? "healing let through"
            : "a watch left behind at "
                + Text.quoted(SiteText.place("", leakSite))
                + " was dropped for";
    return "%s transaction=%s dropped_watch=%s client=%s count=%s known_changed=%s"
        .formatted(
            what,
            Text.quoted(transaction),
            Text.quoted(String.join(" ", keys)),
            client.logText(),
            count,
            knownChanged);
  }
}
