package io.nilwatch.telemetry;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import com.google.gson.Gson;
import io.nilwatch.command.Key;
import io.nilwatch.rules.Finding;
import io.nilwatch.rules.Rule;
import io.nilwatch.rules.Severity;
import java.util.List;
import org.junit.jupiter.api.Test;

class FindingsTest {
  private final Findings findings = new Findings(Events.KEY_TEXT);

  private void see(Rule rule, String key, String innocent) {
    findings.add(new Finding(rule, Key.utf8(key), Events.CLIENT, List.of(), key, innocent, false));
  }

  @Test
  void anEvictedMistakeStaysCertainAndEverySightingIsCounted() {
    see(Rule.LOST_WATCH, "cart:1", null);
    int patterns = 2 * Findings.MAX_GROUPS;
    for (int i = 0; i < 8 * patterns; i++) {
      see(Rule.LOST_WATCH, Events.word(i / 8), "Only slow.");
    }
    findings.withdraw(Rule.LOST_WATCH, Key.utf8("cart:1"));

    List<FindingRecord> all = findings.mostFrequent(Integer.MAX_VALUE);
    assertThat(all).hasSize(Findings.MAX_GROUPS + 1);
    assertThat(all.stream().mapToLong(FindingRecord::count).sum()).isEqualTo(8L * patterns + 1);
    assertThat(all)
        .filteredOn(record -> !record.possible())
        .extracting("keyPattern", "fix")
        .containsExactly(tuple("(other)", "cart:1"));
  }

  @Test
  void aFleetsFindingIsAsSevereAsItsWorstSighting() {
    see(Rule.LOST_WATCH, "a", "Only slow.");
    see(Rule.LOST_WATCH, "b", "Only slow.");
    see(Rule.RETRY_STORM, "c", null);
    List<FindingRecord> own = findings.mostFrequent(9);
    see(Rule.LOST_WATCH, "a", null);
    Gson gson = new Gson();
    String json = gson.toJson(findings.mostFrequent(9));
    assertThat(json)
        .contains("\"severity\":\"mistake\"", "\"severity\":\"possible\"", "\"severity\":\"hint\"");

    List<FindingRecord> theirs = List.of(gson.fromJson(json, FindingRecord[].class));
    for (var parts : List.of(List.of(own, theirs), List.of(theirs, own))) {
      assertThat(FleetMerge.findings(parts))
          .extracting("keyPattern", "severity")
          .containsExactlyInAnyOrder(
              tuple("a", Severity.MISTAKE),
              tuple("b", Severity.POSSIBLE),
              tuple("c", Severity.HINT));
    }
  }

  @Test
  void aWithdrawalSparesOtherPatternsThatAreRedactedAlike() {
    see(Rule.FALSE_CONFLICT, "session:1:cart", "An early write.");
    findings.withdraw(Rule.FALSE_CONFLICT, Key.utf8("session:1:profile"));
    assertThat(findings.mostFrequent(9)).hasSize(1);

    findings.withdraw(Rule.FALSE_CONFLICT, Key.utf8("session:2:cart"));
    assertThat(findings.mostFrequent(9)).isEmpty();

    see(Rule.FALSE_CONFLICT, "session:1:cart", "An early write.");
    see(Rule.FALSE_CONFLICT, "session:1:profile", "An early write.");
    findings.withdraw(Rule.FALSE_CONFLICT, Key.utf8("session:1:profile"));
    assertThat(findings.mostFrequent(9)).hasSize(1);
  }
}
