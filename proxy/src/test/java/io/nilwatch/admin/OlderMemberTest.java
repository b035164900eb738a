package io.nilwatch.admin;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import com.google.gson.reflect.TypeToken;
import io.nilwatch.Rig;
import io.nilwatch.command.Key;
import io.nilwatch.note.Site;
import io.nilwatch.rules.Finding;
import io.nilwatch.rules.Finding.Step;
import io.nilwatch.rules.Rule;
import io.nilwatch.session.Client;
import io.nilwatch.telemetry.Events;
import io.nilwatch.telemetry.FindingRecord;
import io.nilwatch.telemetry.FindingRecord.StepRecord;
import io.nilwatch.telemetry.FleetMerge;
import io.nilwatch.telemetry.HotWriter;
import io.nilwatch.telemetry.MemberSummary;
import io.nilwatch.telemetry.Summary;
import io.nilwatch.telemetry.Telemetry;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** A 0.2.0 member's answers have no field about sites. */
class OlderMemberTest {
  private static final List<String> NEWER =
      List.of(
          "site",
          "leakSite",
          "agent",
          "steps",
          "race",
          "hotSites",
          "rescued",
          "hotWriters",
          "openWatches",
          "records");

  @Test
  void itsFindingsStandBesideOursWhichAreOneForEachLine() {
    try (Telemetry telemetry = Events.start()) {
      Stream.of("A.java:1 a\nB.java:5", "A.java:1 a\nC.java:6", "A.java:2 a")
          .forEach(site -> telemetry.emit(finding(Site.parse(site))));
      Rig.patiently().until(() -> telemetry.store().findings(9).size() == 2);
      String ours = new LocalViews(telemetry.store()).render("summary", 1000, 1 << 20);
      String older = without(JsonParser.parseString(ours)).toString();

      List<FindingRecord> merged = FleetMerge.summary(List.of(read(ours), read(older))).findings();
      assertThat(merged)
          .map(one -> one.count() + " " + one.site() + " " + one.sent())
          .containsExactly(
              "3 null SET k",
              "2 A.java:1 a\nC.java:6 SET k at A.java:1",
              "1 A.java:2 a SET k at A.java:2");
      assertThat(merged.get(1).race().rival()).isEqualTo(new StepRecord("DEL k", "R.java:9"));
    }
  }

  @Test
  void itsWritersAreTakenFromItsPatternsAndItsHistoryFromItsStart() {
    try (Telemetry telemetry = Events.start()) {
      Events.fill(telemetry, 3);
      String ours = new LocalViews(telemetry.store()).render("summary", 1000, 1 << 20);
      MemberSummary older = read(without(JsonParser.parseString(ours)).toString());
      assertThat(FleetMerge.summary(List.of(read(ours), older)).hotWriters())
          .map(HotWriter::conflicts)
          .containsExactly(6L);
      assertThat(FleetMerge.summary(List.of(older)).records())
          .isEqualTo(new Summary.Records(older.summary().since(), false));
    }
  }

  private static Finding finding(Site site) {
    List<Key> keys = List.of(Key.utf8("k"));
    Step write = new Step("SET", keys, site);
    Finding.Race race =
        new Finding.Race(
            new Step("GET", keys, null), new Step("DEL", keys, Site.parse("R.java:9")), write);
    Client client = new Client(1, "127.0.0.1:1", null, null);
    return new Finding(
        Rule.MISSING_WATCH, keys.get(0), client, site, List.of(write), race, "Watch.", null, false);
  }

  private static MemberSummary read(String json) {
    TypeToken<MemberSummary> type = TypeToken.get(MemberSummary.class);
    return MemberAnswerReader.read(json, type, "pod").body();
  }

  private static JsonElement without(JsonElement element) {
    if (element instanceof JsonObject object) {
      NEWER.forEach(object::remove);
      object.asMap().values().forEach(OlderMemberTest::without);
    } else if (element.isJsonArray()) {
      element.getAsJsonArray().forEach(OlderMemberTest::without);
    }
    return element;
  }
}
