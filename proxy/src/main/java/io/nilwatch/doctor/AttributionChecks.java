package io.nilwatch.doctor;

import io.nilwatch.command.Key;
import io.nilwatch.doctor.Feature.Status;
import io.nilwatch.resp.Batch;
import io.nilwatch.tracking.AttributionNeeds;
import io.nilwatch.tracking.AttributionPolicy;
import io.nilwatch.tracking.TrackingTable;
import java.util.List;
import java.util.Locale;

/** Whether one server will tell what an outside writer has changed. */
record AttributionChecks(Connection connection, Key key, Batch select) {
  private static final String ATTRIBUTION = "attribution";
  private static final String LOSS = "Conflicts with outside writers read unknown.";

  List<Feature> run(AttributionPolicy policy) {
    Feature tracker = tracker();
    // Without a tracker the finer points are never asked.
    if (!policy.mayAskServer() || (tracker.fails() && tracker.rights().isEmpty())) {
      return List.of(tracker.onlyWith("--attribution true", policy.mayAskServer()));
    }
    Trial stats = connection.ask("INFO", "stats");
    return List.of(tracker, swaps(), fieldExpiry(stats), table(policy, stats));
  }

  private Feature tracker() {
    List<Trial> trials =
        connection.askOnAnother(
            Batch.of("HELLO", "3").addAll(select).addAll(AttributionNeeds.commands(key)));
    return trials.get(0).reply().isError("NOPROTO")
        ? Feature.beyondAcl(ATTRIBUTION, LOSS, "The server has no RESP3.")
        : Feature.needing(ATTRIBUTION, LOSS, trials);
  }

  private Feature swaps() {
    Trial calls = connection.ask("INFO", "commandstats");
    return fromInfo(
        " ruling out SWAPDB",
        "Keys found by elimination are only probable.",
        List.of(calls),
        AttributionNeeds.countsSwaps(calls.reply()));
  }

  private Feature fieldExpiry(Trial stats) {
    String name = " ruling out field expiry";
    if (!AttributionNeeds.fieldsCanExpire(connection.server())) {
      return Feature.works(name).saying("Hash fields do not expire here.");
    }
    return fromInfo(
        name,
        "An outsider's write can read unknown.",
        List.of(stats, connection.ask("TYPE", key.latin1())),
        AttributionNeeds.countsFieldExpiry(connection.server(), stats.reply()));
  }

  private Feature table(AttributionPolicy policy, Trial stats) {
    String name = " tracking table";
    long entries = TrackingTable.entriesIn(stats.reply());
    if (entries < 0) {
      return fromInfo(
          name, "Nothing bounds the entries that restarts leave.", List.of(stats), false);
    }
    long limit = TrackingTable.limitFor(policy, connection.ask("INFO", "memory").reply());
    String fill = String.format(Locale.ROOT, "%,d of %,d entries.", entries, limit);
    long enough = Math.max(1000, entries * 10);
    String fix = "Set --max-tracking-entries %d if the server has the memory.".formatted(enough);
    if (entries >= limit) {
      return Feature.of(name, Status.NO, fill + " No more keys are tracked. " + fix);
    }
    return entries < AttributionNeeds.roomForCalmKeys(limit)
        ? Feature.works(name).saying(fill)
        : Feature.works(name).saying(fill + " Only keys that conflict are tracked now.");
  }

  private static Feature fromInfo(String name, String loss, List<Trial> trials, boolean told) {
    Feature feature = Feature.needing(name, loss, trials);
    return told || feature.fails()
        ? feature
        : Feature.beyondAcl(name, loss, "The server's INFO leaves the count out.");
  }
}
