package io.nilwatch.doctor;

import io.nilwatch.attribution.AttributionNeeds;
import io.nilwatch.attribution.AttributionPolicy;
import io.nilwatch.attribution.TrackingTable;
import io.nilwatch.command.Key;
import io.nilwatch.doctor.Feature.Status;
import io.nilwatch.resp.Batch;
import io.nilwatch.resp.Reply;
import io.nilwatch.session.ServerInfo;
import java.util.List;
import java.util.Locale;

/** Whether one server will tell what an outside writer has changed. */
final class AttributionChecks {
  private static final String ATTRIBUTION = "attribution";
  private static final String LOSS = "Conflicts with outside writers read unknown.";

  private final Connection connection;
  private final ServerInfo server;
  private final Key key;

  AttributionChecks(Connection connection, ServerInfo server, Key key) {
    this.connection = connection;
    this.server = server;
    this.key = key;
  }

  List<Feature> run(AttributionPolicy policy, Batch select) {
    Feature tracker = tracker(select);
    // Without a tracker the finer points are never asked.
    if (!policy.mayAskServer() || (tracker.fails() && tracker.rights().isEmpty())) {
      return List.of(tracker.onlyWith("--attribution true", policy.mayAskServer()));
    }
    Answer stats = Answer.to(connection, "INFO", "stats");
    return List.of(tracker, swaps(), fieldExpiry(stats), table(policy, stats));
  }

  private Feature tracker(Batch select) {
    Connection tracker = connection.endpoint().connect();
    try {
      Reply hello = tracker.hello(3, connection.endpoint().login());
      if (hello.isError("NOPROTO")) {
        return Feature.beyondAcl(ATTRIBUTION, LOSS, "The server has no RESP3.");
      }
      if (hello.isError()) {
        throw new CannotCheck(LoginAdvice.forHello(hello, connection.endpoint()));
      }
      Batch batch = new Batch().addAll(select).addAll(AttributionNeeds.commands(key));
      return Feature.needing(ATTRIBUTION, LOSS, Answer.toEach(tracker, batch));
    } finally {
      tracker.close();
    }
  }

  private Feature swaps() {
    Answer calls = Answer.to(connection, "INFO", "commandstats");
    return fromInfo(
        " ruling out SWAPDB",
        "Keys found by elimination are only probable.",
        List.of(calls),
        AttributionNeeds.countsSwaps(calls.reply()));
  }

  private Feature fieldExpiry(Answer stats) {
    String name = " ruling out field expiry";
    if (!AttributionNeeds.fieldsCanExpire(server)) {
      return Feature.works(name).saying("Hash fields do not expire here.");
    }
    return fromInfo(
        name,
        "An outsider's write can read unknown.",
        List.of(stats, Answer.to(connection, "TYPE", key.latin1())),
        AttributionNeeds.countsFieldExpiry(server, stats.reply()));
  }

  private Feature table(AttributionPolicy policy, Answer stats) {
    String name = " tracking table";
    long entries = TrackingTable.entriesIn(stats.reply());
    if (entries < 0) {
      return fromInfo(
          name, "Nothing bounds the entries that restarts leave.", List.of(stats), false);
    }
    long limit = TrackingTable.limitFor(policy, connection.ask("INFO", "memory"));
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

  private static Feature fromInfo(String name, String loss, List<Answer> answers, boolean told) {
    Feature feature = Feature.needing(name, loss, answers);
    return told || feature.fails()
        ? feature
        : Feature.beyondAcl(name, loss, "The server's INFO leaves the count out.");
  }
}
