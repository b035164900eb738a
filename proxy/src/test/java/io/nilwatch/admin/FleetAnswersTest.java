package io.nilwatch.admin;

import static io.nilwatch.Rig.patiently;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import io.nilwatch.admin.FleetRecord.MemberRecord;
import io.nilwatch.admin.SharedAnswer.Answer;
import io.nilwatch.attribution.SidecarName;
import io.nilwatch.fleet.FleetView;
import io.nilwatch.fleet.Member;
import io.nilwatch.session.Outcome;
import io.nilwatch.telemetry.ConflictRecord;
import io.nilwatch.telemetry.Events;
import io.nilwatch.telemetry.Summary;
import io.nilwatch.telemetry.Telemetry;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Two real telemetries, with the peer's answers edited on their way. */
class FleetAnswersTest {
  private static final Pattern TIME = Pattern.compile("\\d{4}-\\d\\d-\\d\\dT[\\d:.]+Z");

  @AutoClose private final Telemetry own = Events.start();
  @AutoClose private final Telemetry peer = Events.start();

  private UnaryOperator<String> edit = json -> json;
  private CompletableFuture<?> replied = completedFuture(null);
  private String problem;
  private int maxBytes = 256 * 1024;
  private int peers = 1;
  private int asked;
  private long now;

  private final FleetAnswers answers =
      new FleetAnswers(this::ask, new LocalViews(own), Runnable::run, () -> now);

  @ParameterizedTest
  @ValueSource(ints = {-420, 420})
  void aClockThatIsMinutesOffChangesNeitherOrderNorHistory(int seconds) {
    edit =
        json ->
            TIME.matcher(json)
                .replaceAll(time -> Instant.parse(time.group()).plusSeconds(seconds).toString());
    lose(peer, "first", 60);
    lose(own, "second", 40);
    lose(peer, "third", 20);
    lose(own, "fourth", 0);
    assertThat(answers.conflicts(3).join().body())
        .extracting(ConflictRecord::key)
        .containsExactly("fourth", "third", "second");
    Summary summary = answers.summary().join().body();
    assertThat(summary.history().stream().mapToLong(Summary.Interval::conflicts).sum())
        .isEqualTo(4);
    assertThat(summary.history()).hasSizeLessThan(own.summary().history().size() + 2);
    assertThat(summary.hotKeys())
        .allMatch(spot -> !Instant.parse(spot.lastSeen()).isAfter(Instant.parse(summary.time())));
  }

  @ParameterizedTest
  @ValueSource(strings = {"{", "null", "[]", "7", "{}", "{\"time\":\"noon\",\"body\":[]}"})
  void aMalformedAnswerLeavesItsMemberOut(String json) {
    edit = any -> json;
    lose(own, "k", 0);
    Answer<Summary> answer = answers.summary().join();
    assertThat(answer.body().totals().conflicts()).isOne();
    assertThat(answer.fleet().missing()).isOne();
    assertThat(answer.fleet().members()).extracting(MemberRecord::status).contains("unreadable");
  }

  @Test
  void noMissingOrMistypedFieldBreaksAnAnswer() {
    Events.fill(peer, 1);
    lose(own, "k", 0);
    String wrong = "[null, -1, 0, 1e400, 'NaN', '', [], [null], {}, '-999999999-01-01T00:00:00Z']";
    for (String view : List.of(LocalViews.SUMMARY, LocalViews.CONFLICTS, LocalViews.FINDINGS)) {
      JsonElement part = JsonParser.parseString(new LocalViews(peer).render(view, 9, maxBytes));
      edit = any -> part.toString();
      assertThat(askAnew(view).fleet().missing()).as(view).isZero();
      for (JsonObject object : objectsIn(part)) {
        for (String name : List.copyOf(object.keySet())) {
          JsonElement right = object.remove(name);
          askAnew(view);
          for (JsonElement value : JsonParser.parseString(wrong).getAsJsonArray()) {
            object.add(name, value);
            assertThat(Json.GSON.toJson(askAnew(view))).contains("\"self\"");
          }
          object.add(name, right);
        }
      }
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {40 * 1024, 4 * 1024})
  void aLargeSummaryIsTrimmedToItsShareAndKeepsItsTotals(int share) {
    Events.fill(peer, 300);
    maxBytes = share;
    edit =
        json -> {
          assertThat(json.getBytes(UTF_8).length).isBetween(share / 4, share);
          return json;
        };
    Answer<Summary> answer = answers.summary().join();
    assertThat(answer.fleet().trimmed()).isTrue();
    assertThat(answer.fleet().missing()).isZero();
    assertThat(answer.body().totals().explained()).isEqualTo(300);
    assertThat(answer.body().findings()).isNotEmpty();
  }

  @Test
  void findingsAddUpAndNameTheirInstance() {
    Events.fill(peer, 1);
    peers = 3;
    assertThat(answers.findings(10).join().body())
        .singleElement()
        .satisfies(finding -> assertThat(finding.count()).isEqualTo(3))
        .satisfies(finding -> assertThat(finding.client().instance()).startsWith("peer-"));
  }

  @Test
  void viewersShareOneQuestionForLongerInALargerFleet() {
    replied = new CompletableFuture<>();
    List<CompletableFuture<?>> viewers = List.of(answers.conflicts(5), answers.conflicts(12));
    replied.complete(null);
    assertThat(viewers).allMatch(CompletableFuture::isDone);
    now += SECONDS.toNanos(1);
    assertThat(answers.conflicts(12).join().fleet().ageMillis()).isEqualTo(1000);
    assertThat(asked).isOne();

    peers = 50;
    for (int i = 0; i < 2; i++) {
      now += SECONDS.toNanos(5);
      answers.conflicts(12).join();
    }
    assertThat(asked).isEqualTo(2);
  }

  @Test
  void theLastAnswerStandsInForARefusedOneButNotForEver() {
    lose(peer, "k", 0);
    answers.summary().join();
    problem = "past its budget";
    now += SECONDS.toNanos(10);
    Answer<Summary> old = answers.summary().join();
    assertThat(old.body().totals().conflicts()).isOne();
    assertThat(old.fleet().ageMillis()).isEqualTo(10_000);
    assertThat(old.fleet().problem()).isEqualTo(problem);

    now += SECONDS.toNanos(100);
    Answer<Summary> alone = answers.summary().join();
    assertThat(alone.body().totals().conflicts()).isZero();
    assertThat(alone.fleet().missing()).isOne();
  }

  private Answer<?> askAnew(String view) {
    now += SECONDS.toNanos(10);
    return switch (view) {
      case LocalViews.SUMMARY -> answers.summary().join();
      case LocalViews.CONFLICTS -> answers.conflicts(9).join();
      default -> answers.findings(9).join();
    };
  }

  private static List<JsonObject> objectsIn(JsonElement element) {
    List<JsonObject> objects = new ArrayList<>();
    if (element instanceof JsonObject object) {
      objects.add(object);
      object.asMap().values().forEach(field -> objects.addAll(objectsIn(field)));
    } else if (element.isJsonArray()) {
      element.getAsJsonArray().forEach(item -> objects.addAll(objectsIn(item)));
    }
    return objects;
  }

  private static void lose(Telemetry telemetry, String key, int secondsAgo) {
    int before = telemetry.conflicts(99).size();
    telemetry.onTransaction(Outcome.CONFLICT, true);
    telemetry.onConflict(Events.conflict(key, SECONDS.toNanos(secondsAgo)));
    patiently().until(() -> telemetry.summary().totals().explained() > before);
  }

  private CompletableFuture<FleetView> ask(String view, int limit) {
    asked++;
    List<Member> members = new ArrayList<>();
    List<FleetView.Part> parts = new ArrayList<>();
    members.add(new Member(own.name(), "1", Member.Status.SELF, 0));
    for (int i = 0; i < peers; i++) {
      SidecarName name = new SidecarName("peer-" + i, "peer");
      members.add(new Member(name, "1", Member.Status.PRESENT, 0));
      if (problem == null) {
        String json = new LocalViews(peer).render(view, limit, maxBytes);
        parts.add(new FleetView.Part(name, edit.apply(json)));
      }
    }
    return replied.thenApply(any -> new FleetView(members, parts, 0, problem));
  }
}
