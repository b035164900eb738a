package io.nilwatch.admin;

import static java.util.Comparator.naturalOrder;
import static java.util.Comparator.reverseOrder;
import static java.util.Objects.requireNonNull;

import com.google.gson.reflect.TypeToken;
import io.nilwatch.admin.MemberAnswerReader.Read;
import io.nilwatch.admin.SharedAnswers.Answer;
import io.nilwatch.event.SidecarName;
import io.nilwatch.fleet.FleetView;
import io.nilwatch.fleet.Member;
import io.nilwatch.redaction.KeyText;
import io.nilwatch.telemetry.ConflictRecord;
import io.nilwatch.telemetry.FindingRecord;
import io.nilwatch.telemetry.FleetMerge;
import io.nilwatch.telemetry.MemberSummary;
import io.nilwatch.telemetry.Summary;
import io.nilwatch.telemetry.TimeRange;
import io.nilwatch.telemetry.TurnSummary;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The API's answers for all sidecars. For the admin thread only. */
final class FleetAnswers {
  private static final int MAX_LIMIT = 1000;

  /** A limit is rounded up to one of these, so that viewers share answers whatever they ask for. */
  private static final List<Integer> LIMITS = List.of(20, 100, MAX_LIMIT);

  /** Room for the rest of the cursor's millisecond, which a 0.2.0 member sends again. */
  private static final int PAGING_MARGIN = 50;

  private static final Query WHOLE = Query.of("");

  /** What the members said, this one first. */
  private record Parts<P>(FleetRecord fleet, List<Read<P>> reads) {
    List<P> bodies() {
      return reads.stream().map(Read::body).toList();
    }
  }

  private final SharedAnswers<List<ConflictRecord>> conflicts;
  private final SharedAnswers<Summary> summaries;
  private final SharedAnswers<List<FindingRecord>> findings;
  private final SharedAnswers<Boolean> members;
  private final FleetQuestions questions;
  private final LocalViews own;

  FleetAnswers(ProxyStatus.Peers peers, LocalViews own, Executor adminLoop, LongSupplier clock) {
    this.own = own;
    questions = new FleetQuestions(peers, adminLoop, clock);
    conflicts = new SharedAnswers<>(clock);
    summaries = new SharedAnswers<>(clock);
    findings = new SharedAnswers<>(clock);
    members = new SharedAnswers<>(clock);
  }

  CompletableFuture<FleetRecord> members() {
    return members.get("", this::askMembers).thenApply(Answer::fleet);
  }

  CompletableFuture<Answer<List<ConflictRecord>>> conflicts(
      Query filters, @Nullable Cursor before, int limit) {
    Query search = ConflictFilter.redacted(filters, own.store().keyText());
    int rounded = LIMITS.stream().filter(step -> step >= limit).findFirst().orElse(MAX_LIMIT);
    return first(
        limit,
        conflicts.get(
            search.toUri(rounded + " " + before), () -> askConflicts(search, before, rounded)));
  }

  CompletableFuture<Answer<List<FindingRecord>>> findings(int limit) {
    return first(limit, findings.get("", this::askFindings));
  }

  CompletableFuture<Answer<Summary>> summary(Query range) {
    Query asked = range.range().equals(TimeRange.ALL) ? WHOLE : range;
    return summaries.get(asked.toUri(""), () -> askSummary(asked));
  }

  CompletableFuture<Answer<TurnSummary>> turns() {
    return summary(WHOLE).thenApply(all -> new Answer<>(all.fleet(), all.body().turns()));
  }

  private static <T> CompletableFuture<Answer<List<T>>> first(
      int limit, CompletableFuture<Answer<List<T>>> answer) {
    return answer.thenApply(
        all -> new Answer<>(all.fleet(), all.body().stream().limit(limit).toList()));
  }

  private CompletableFuture<Answer<List<ConflictRecord>>> askConflicts(
      Query search, @Nullable Cursor before, int limit) {
    Query question = search;
    // With "counted", until is when a conflict was counted, which a cursor does not tell.
    if (before != null && !search.isSet("counted")) {
      Instant from = before.time();
      Instant until = search.time("until");
      question = until != null && until.isBefore(from) ? search : search.with("until", "" + from);
    }
    int asked = before == null ? limit : limit + PAGING_MARGIN;
    return ask(
            LocalViews.CONFLICTS, question, before, asked, new TypeToken<List<ConflictRecord>>() {})
        .thenApply(parts -> page(parts, before, asked, limit));
  }

  /**
   * It ends where a member's part was cut short, or the next page would skip what that left out.
   */
  private static Answer<List<ConflictRecord>> page(
      Parts<List<ConflictRecord>> parts, @Nullable Cursor before, int asked, int limit) {
    Predicate<Cursor> onPage = place -> before == null || place.compareTo(before) < 0;
    Optional<Cursor> end =
        parts.reads.stream()
            .filter(read -> read.trimmed() || read.body().size() >= asked)
            .flatMap(read -> read.body().stream().map(Cursor::of).min(naturalOrder()).stream())
            .filter(onPage)
            .max(naturalOrder());
    List<ConflictRecord> records =
        parts.bodies().stream()
            .flatMap(List::stream)
            .map(record -> Map.entry(Cursor.of(record), record))
            .filter(one -> onPage.test(one.getKey()))
            .filter(one -> end.isEmpty() || one.getKey().compareTo(end.get()) >= 0)
            .sorted(Map.Entry.comparingByKey(reverseOrder()))
            .limit(limit)
            .map(Map.Entry::getValue)
            .toList();
    boolean cutShort = end.isPresent() && records.size() < limit;
    return new Answer<>(cutShort ? parts.fleet.asTrimmed() : parts.fleet, records);
  }

  /** All of them, since one that is rare on each member may be the fleet's most frequent. */
  private CompletableFuture<Answer<List<FindingRecord>>> askFindings() {
    return ask(LocalViews.FINDINGS, WHOLE, null, MAX_LIMIT, new TypeToken<List<FindingRecord>>() {})
        .thenApply(parts -> new Answer<>(parts.fleet, FleetMerge.findings(parts.bodies())));
  }

  private CompletableFuture<Answer<Summary>> askSummary(Query range) {
    return ask(LocalViews.SUMMARY, range, null, MAX_LIMIT, TypeToken.get(MemberSummary.class))
        .thenApply(
            parts ->
                new Answer<>(
                    parts.fleet.with(WithoutTurns.among(parts.reads)),
                    FleetMerge.summary(parts.bodies())));
  }

  private CompletableFuture<Answer<Boolean>> askMembers() {
    return questions
        .send("", 0)
        .thenApply(
            view -> {
              List<SidecarName> heard =
                  view.members().stream()
                      .filter(one -> view.problem() == null)
                      .filter(one -> one.status() == Member.Status.PRESENT)
                      .map(Member::name)
                      .toList();
              return new Answer<>(
                  FleetRecord.of(view, heard, List.of(), false, Long.MAX_VALUE), true);
            });
  }

  private <P> CompletableFuture<Parts<P>> ask(
      String name, Query query, @Nullable Cursor before, int limit, TypeToken<P> type) {
    String ownJson = own.render(name, query, before, limit, Integer.MAX_VALUE);
    Instant now = own.fleetNow();
    long rangeMillis = Duration.between(query.range().start(now), now).toMillis();
    return questions
        .ask(name, query, before, limit)
        .thenApply(view -> read(view, ownJson, rangeMillis, type));
  }

  private static <P> Parts<P> read(
      FleetView view, String ownJson, long rangeMillis, TypeToken<P> type) {
    String self = view.members().get(0).name().instance();
    List<Read<P>> reads = new ArrayList<>();
    reads.add(requireNonNull(MemberAnswerReader.read(ownJson, type, self)));
    List<SidecarName> heard = new ArrayList<>();
    List<SidecarName> unreadable = new ArrayList<>();
    boolean trimmed = false;
    for (FleetView.Part part : view.parts()) {
      Read<P> read =
          MemberAnswerReader.read(part.json(), type, KeyText.printable(part.from().instance()));
      if (read == null) {
        unreadable.add(part.from());
        continue;
      }
      heard.add(part.from());
      reads.add(read);
      trimmed |= read.trimmed();
    }
    return new Parts<>(FleetRecord.of(view, heard, unreadable, trimmed, rangeMillis), reads);
  }
}
