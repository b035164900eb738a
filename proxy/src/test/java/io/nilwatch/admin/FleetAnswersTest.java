package io.nilwatch.admin;

import static io.nilwatch.Rig.patiently;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import io.nilwatch.admin.FleetRecord.MemberRecord;
import io.nilwatch.admin.SharedAnswers.Answer;
import io.nilwatch.event.Conflict;
import io.nilwatch.event.Event;
import io.nilwatch.event.SidecarName;
import io.nilwatch.fleet.FleetView;
import io.nilwatch.fleet.Member;
import io.nilwatch.session.Outcome;
import io.nilwatch.telemetry.AdviceRecord;
import io.nilwatch.telemetry.ConflictRecord;
import io.nilwatch.telemetry.Events;
import io.nilwatch.telemetry.FindingRecord;
import io.nilwatch.telemetry.Json;
import io.nilwatch.telemetry.Summary;
import io.nilwatch.telemetry.Telemetry;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Two real telemetries, with the peer's answers edited on their way. */
class FleetAnswersTest {
  private static final Query ALL = Query.of("");
  private static final Pattern HOST_TIME =
      Pattern.compile("(?<!fleetTime\":\"|\\d)\\d{4}-\\d\\d-\\d\\dT[\\d:.]+Z");

  @AutoClose private final Telemetry own = Events.start();
  @AutoClose private final Telemetry peer = Events.start();

  private UnaryOperator<String> edit = json -> json;
  private CompletableFuture<?> replied = completedFuture(null);
  private UnaryOperator<String> editQuestion = question -> question;
  private List<FleetView.Gone> gone = List.of();
  private String problem;
  private int maxBytes = 256 * 1024;
  private int peers = 1;
  private int asked;
  private final List<String> questions = new ArrayList<>();
  private long now;

  private final FleetAnswers answers =
      new FleetAnswers(this::ask, new LocalViews(own.store()), Runnable::run, () -> now);

  @ParameterizedTest
  @ValueSource(ints = {-420, 420})
  void aClockThatIsMinutesOffChangesNeitherOrderNorHistory(int seconds) {
    edit =
        json ->
            HOST_TIME
                .matcher(json)
                .replaceAll(time -> Instant.parse(time.group()).plusSeconds(seconds).toString())
                .replace("AheadMillis\":0", "AheadMillis\":" + -1000 * seconds);
    lose(peer, "first", 60);
    lose(own, "second", 40);
    lose(peer, "third", 20);
    lose(own, "fourth", 0);
    assertThat(answers.conflicts(ALL, null, 3).join().body())
        .extracting(ConflictRecord::key)
        .containsExactly("fourth", "third", "second");
    Summary summary = answers.summary(ALL).join().body();
    assertThat(summary.history().stream().mapToLong(Summary.Interval::conflicts).sum())
        .isEqualTo(4);
    assertThat(summary.history()).hasSizeLessThan(own.store().summary().history().size() + 2);
    assertThat(summary.hotKeys())
        .allMatch(spot -> !Instant.parse(spot.lastSeen()).isAfter(Instant.parse(summary.time())));
  }

  @ParameterizedTest
  @ValueSource(strings = {"{", "null", "[]", "7", "{}", "{\"time\":\"noon\",\"body\":[]}"})
  void aMalformedAnswerLeavesItsMemberOut(String json) {
    edit = any -> json;
    lose(own, "k", 0);
    Answer<Summary> answer = answers.summary(ALL).join();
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
      JsonElement part =
          JsonParser.parseString(new LocalViews(peer.store()).render(view, 9, maxBytes));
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
    Answer<Summary> answer = answers.summary(ALL).join();
    assertThat(answer.fleet().trimmed()).isTrue();
    assertThat(answer.fleet().missing()).isZero();
    assertThat(answer.body().totals().explained()).isEqualTo(300);
    assertThat(answer.body().findings()).isNotEmpty();
    assertThat(answer.body().range().exact()).isFalse();
  }

  @Test
  void a020MemberGetsTheFieldsThatItNeedsAndItsFlagIsNotPassedOn() {
    Events.fill(peer, 1);
    edit =
        json -> {
          assertThat(json)
              .contains("\"unhealable\":[\"*\"]", "\"usage\":{}", "\"reason\":\"\"")
              .contains("\"wouldLetThrough\":[]");
          return json.replace(
              AdviceRecord.HEALING + "\"", "--heal 'a:*'\",\"flag\":\"--heal 'a:*'\"");
        };
    assertThat(Json.GSON.toJson(answers.summary(ALL).join()))
        .contains("missing UNWATCH")
        .doesNotContain("--heal '");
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
    List<CompletableFuture<?>> viewers =
        List.of(answers.conflicts(ALL, null, 5), answers.conflicts(ALL, null, 12));
    replied.complete(null);
    assertThat(viewers).allMatch(CompletableFuture::isDone);
    now += SECONDS.toNanos(1);
    assertThat(answers.conflicts(ALL, null, 12).join().fleet().ageMillis()).isEqualTo(1000);
    assertThat(asked).isOne();

    peers = 50;
    for (int i = 0; i < 2; i++) {
      now += SECONDS.toNanos(5);
      answers.conflicts(ALL, null, 12).join();
    }
    assertThat(asked).isEqualTo(2);
  }

  @Test
  void theLastAnswerStandsInForARefusedOneButNotForEver() {
    lose(peer, "k", 0);
    answers.summary(ALL).join();
    problem = "past its budget";
    now += SECONDS.toNanos(10);
    Answer<Summary> old = answers.summary(ALL).join();
    assertThat(old.body().totals().conflicts()).isOne();
    assertThat(old.fleet().ageMillis()).isEqualTo(10_000);
    assertThat(old.fleet().problem()).isEqualTo(problem);

    now += SECONDS.toNanos(100);
    Answer<Summary> alone = answers.summary(ALL).join();
    assertThat(alone.body().totals().conflicts()).isZero();
    assertThat(alone.fleet().missing()).isOne();
  }

  @Test
  void aRareConflictOnAnotherMemberIsFound() {
    Events.lose(peer, 2, i -> "cart:42");
    Events.lose(peer, 150, i -> "order:" + i);
    Events.lose(own, 150, i -> "order:" + i);
    Answer<List<ConflictRecord>> found = answers.conflicts(Query.of("?key=cart:*"), null, 5).join();
    assertThat(found.body()).extracting(ConflictRecord::key).containsExactly("cart:42", "cart:42");
    assertThat(found.fleet().missing()).isZero();
    assertThat(found.fleet().members())
        .extracting(MemberRecord::status)
        .containsExactly("present", "self");
    assertThat(asked).isOne();
  }

  @Test
  void aRangeCountsEveryMember() {
    Events.fill(peer, 1);
    lose(own, "k", 0);
    Summary recent = answers.summary(Query.of("?range=1h")).join().body();
    assertThat(recent.range().totals().explained()).isEqualTo(2);
    assertThat(recent.range().exact()).isTrue();
    assertThat(recent.hotKeys()).hasSize(2);
    assertThat(recent.findings()).extracting(FindingRecord::inRange).containsExactly(1L);
    Summary whole = answers.summary(Query.of("?range=all")).join().body();
    assertThat(whole.range().totals().explained()).isEqualTo(2);
    assertThat(whole.findings()).extracting(FindingRecord::inRange).containsExactly(1L);
  }

  @Test
  void aSecretsRealNameIsNotSentToTheFleet() {
    Events.lose(peer, 2, i -> "session:hunter" + i);
    assertThat(answers.conflicts(Query.of("?key=session:hunter1"), null, 5).join().body())
        .hasSize(1);
    assertThat(questions).singleElement().asString().doesNotContain("hunter");
  }

  @ParameterizedTest
  @ValueSource(ints = {256 * 1024, 8 * 1024})
  void pagesHoldEachConflictOnceEvenIfAMemberCanSendFewerThanAPage(int share) {
    maxBytes = share;
    for (int i = 0; i < 60; i++) {
      lose(i % 3 == 0 ? own : peer, "k:" + i, 600 - 10 * i);
    }
    List<String> keys = new ArrayList<>();
    List<ConflictRecord> page = answers.conflicts(Query.of("?key=k:*"), null, 18).join().body();
    while (!page.isEmpty()) {
      page.forEach(record -> keys.add(0, record.key()));
      Cursor last = Cursor.of(page.get(page.size() - 1));
      page = answers.conflicts(Query.of("?key=k:*"), last, 18).join().body();
    }
    assertThat(keys).isEqualTo(IntStream.range(0, 60).mapToObj(i -> "k:" + i).toList());
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void pagesAreExactWhileAnswersComeLateAndClocksAreSet(boolean of020) {
    for (int i = 0; i < 14; i++) {
      Events.lose(i % 2 == 0 ? own : peer, 22, any -> "k");
    }
    editQuestion =
        question -> {
          LockSupport.parkNanos(asked % 3 * 15_000_000L);
          return of020 ? question.replaceFirst("#.*", "") : question;
        };
    edit = json -> of020 ? json.replaceAll(",\"fleet(Time|AheadMillis)\":[^,}]*", "") : json;
    peer.store().followFleetClock(() -> of020 ? 0 : asked * 7000L);
    own.store().followFleetClock(() -> asked * -3000L);

    assertThat(everyPage(15)).hasSize(308).doesNotHaveDuplicates();
  }

  @Test
  void aPageCanEndInsideOneMillisecondOfAMemberThatSendsFewRecords() {
    Conflict conflict = Events.conflict("k");
    IntStream.range(0, 60).forEach(i -> peer.emit(conflict));
    patiently().until(() -> peer.store().conflicts(99).size() == 60);
    maxBytes = 8 * 1024;

    assertThat(everyPage(15)).hasSize(60).doesNotHaveDuplicates();
  }

  private List<String> everyPage(int size) {
    List<String> ids = new ArrayList<>();
    List<ConflictRecord> page = answers.conflicts(ALL, null, size).join().body();
    while (!page.isEmpty()) {
      page.forEach(record -> ids.add(record.id()));
      ConflictRecord last = page.get(page.size() - 1);
      page =
          answers.conflicts(ALL, Cursor.parse(last.time() + "," + last.id()), size).join().body();
    }
    return ids;
  }

  @Test
  void aStartTimeMeansTheSameToAMemberWhoseClockIsBehind() {
    peer.store().followFleetClock(() -> 420_000);
    Instant start = Instant.now().plusSeconds(400);
    lose(peer, "k", 0);

    for (int later : new int[] {0, 3600}) {
      Query since = Query.of("?since=" + start.plusSeconds(later));
      assertThat(answers.conflicts(since, null, 9).join().body()).hasSize(later == 0 ? 1 : 0);
      assertThat(answers.summary(since).join().body().hotKeys()).hasSize(later == 0 ? 1 : 0);
    }
  }

  @Test
  void anAnswerNamesTheMembersThatWentWithinItsRange() {
    gone =
        IntStream.range(0, 20)
            .mapToObj(
                i ->
                    new FleetView.Gone(
                        new SidecarName("old-" + i, "old"), SECONDS.toNanos(200L * i)))
            .toList();

    assertThat(answers.summary(Query.of("?range=5m")).join().fleet().gone())
        .extracting(FleetRecord.GoneRecord::instance)
        .containsExactly("old-0", "old-1");
    assertThat(answers.summary(ALL).join().fleet().goneCount()).isEqualTo(20);
  }

  @Test
  void aMemberMovesTheTimesOfAQuestionToItsOwnClock() {
    lose(peer, "old", 600);
    lose(peer, "new", 0);
    String question = "conflicts?since=2001-01-01T00:00:00Z&now=2001-01-01T00:05:00Z";
    assertThat(new LocalViews(peer.store()).render(question, 9, maxBytes))
        .contains("\"new\"")
        .doesNotContain("\"old\"");
    assertThat(new LocalViews(peer.store()).render("conflicts?later=1", 9, maxBytes)).isEmpty();
  }

  @Test
  void everNewSearchesCannotUseUpTheFleetsBudget() {
    peers = 200;
    for (int i = 0; i < 30; i++) {
      answers.conflicts(Query.of("?key=" + i), null, 5).join();
    }
    assertThat(asked).isBetween(5, 12);
    assertThat(answers.conflicts(Query.of("?key=k"), null, 5).join().fleet().problem())
        .contains("too many searches");
    now += SECONDS.toNanos(3);
    assertThat(answers.conflicts(Query.of("?key=k"), null, 5).join().fleet().problem()).isNull();
    assertThatThrownBy(() -> answers.conflicts(Query.of("?pattern=" + "k".repeat(1024)), null, 5))
        .hasMessageContaining("too long");
  }

  private Answer<?> askAnew(String view) {
    now += SECONDS.toNanos(10);
    return switch (view) {
      case LocalViews.SUMMARY -> answers.summary(ALL).join();
      case LocalViews.CONFLICTS -> answers.conflicts(ALL, null, 9).join();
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
    int before = telemetry.store().conflicts(99).size();
    telemetry.emit(Event.TransactionEnded.of(Outcome.CONFLICT, true));
    telemetry.emit(Events.conflict(key, SECONDS.toNanos(secondsAgo)));
    patiently().until(() -> telemetry.store().summary().totals().explained() > before);
  }

  private CompletableFuture<FleetView> ask(String view, int limit) {
    asked++;
    questions.add(view);
    List<Member> members = new ArrayList<>();
    List<FleetView.Part> parts = new ArrayList<>();
    members.add(new Member(own.store().name(), "1", Member.Status.SELF, 0));
    for (int i = 0; i < peers; i++) {
      SidecarName name = new SidecarName("peer-" + i, "peer");
      members.add(new Member(name, "1", Member.Status.PRESENT, 0));
      if (problem == null) {
        String json =
            new LocalViews(peer.store()).render(editQuestion.apply(view), limit, maxBytes);
        parts.add(new FleetView.Part(name, edit.apply(json)));
      }
    }
    return replied.thenApply(any -> new FleetView(members, gone, parts, 0, problem));
  }
}
