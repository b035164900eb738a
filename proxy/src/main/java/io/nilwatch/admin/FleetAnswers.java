package io.nilwatch.admin;

import static java.util.Objects.requireNonNull;

import com.google.gson.reflect.TypeToken;
import io.nilwatch.admin.PartReader.Read;
import io.nilwatch.admin.SharedAnswer.Answer;
import io.nilwatch.attribution.SidecarName;
import io.nilwatch.command.KeyText;
import io.nilwatch.fleet.FleetView;
import io.nilwatch.fleet.Member;
import io.nilwatch.telemetry.ConflictRecord;
import io.nilwatch.telemetry.FindingRecord;
import io.nilwatch.telemetry.FleetMerge;
import io.nilwatch.telemetry.MemberSummary;
import io.nilwatch.telemetry.Summary;
import io.nilwatch.telemetry.TurnSummary;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.BiFunction;
import java.util.function.LongSupplier;

/** The API's answers for all sidecars. For the admin thread only. */
final class FleetAnswers {
  private static final int MAX_LIMIT = 1000;

  /** A limit is rounded up to one of these, so that viewers share answers whatever they ask for. */
  private static final List<Integer> LIMITS = List.of(20, 100, MAX_LIMIT);

  private final NavigableMap<Integer, SharedAnswer<List<ConflictRecord>>> conflicts =
      new TreeMap<>();
  private final SharedAnswer<List<FindingRecord>> findings;
  private final SharedAnswer<Summary> summary;
  private final SharedAnswer<Boolean> members;
  private final ProxyStatus.Peers peers;
  private final FleetView.Source own;
  private final Executor adminLoop;

  FleetAnswers(
      ProxyStatus.Peers peers, FleetView.Source own, Executor adminLoop, LongSupplier clock) {
    this.peers = peers;
    this.own = own;
    this.adminLoop = adminLoop;
    for (int limit : LIMITS) {
      conflicts.put(limit, new SharedAnswer<>(() -> askConflicts(limit), clock));
    }
    findings = new SharedAnswer<>(this::askFindings, clock);
    summary = new SharedAnswer<>(this::askSummary, clock);
    members = new SharedAnswer<>(this::askMembers, clock);
  }

  CompletableFuture<FleetRecord> members() {
    return members.get().thenApply(Answer::fleet);
  }

  CompletableFuture<Answer<List<ConflictRecord>>> conflicts(int limit) {
    return first(limit, conflicts.ceilingEntry(Math.min(limit, MAX_LIMIT)).getValue());
  }

  CompletableFuture<Answer<List<FindingRecord>>> findings(int limit) {
    return first(limit, findings);
  }

  CompletableFuture<Answer<Summary>> summary() {
    return summary.get();
  }

  CompletableFuture<Answer<TurnSummary>> turns() {
    return summary.get().thenApply(all -> new Answer<>(all.fleet(), all.body().turns()));
  }

  private static <T> CompletableFuture<Answer<List<T>>> first(
      int limit, SharedAnswer<List<T>> shared) {
    return shared
        .get()
        .thenApply(all -> new Answer<>(all.fleet(), all.body().stream().limit(limit).toList()));
  }

  private CompletableFuture<Answer<List<ConflictRecord>>> askConflicts(int limit) {
    return ask(
        LocalViews.CONFLICTS,
        limit,
        new TypeToken<List<ConflictRecord>>() {},
        (parts, fleet) -> FleetMerge.conflicts(parts, limit));
  }

  /** All of them, since one that is rare on each member may be the fleet's most frequent. */
  private CompletableFuture<Answer<List<FindingRecord>>> askFindings() {
    return ask(
        LocalViews.FINDINGS,
        MAX_LIMIT,
        new TypeToken<List<FindingRecord>>() {},
        (parts, fleet) -> FleetMerge.findings(parts));
  }

  private CompletableFuture<Answer<Summary>> askSummary() {
    return ask(
        LocalViews.SUMMARY,
        MAX_LIMIT,
        TypeToken.get(MemberSummary.class),
        (parts, fleet) ->
            FleetMerge.summary(parts, fleet.missing() == 0 && fleet.problem() == null));
  }

  private CompletableFuture<Answer<Boolean>> askMembers() {
    return peers
        .ask("", 0)
        .thenApplyAsync(
            view -> {
              List<SidecarName> heard =
                  view.members().stream()
                      .filter(one -> view.problem() == null)
                      .filter(one -> one.status() == Member.Status.PRESENT)
                      .map(Member::name)
                      .toList();
              return new Answer<>(FleetRecord.of(view, heard, List.of(), false), true);
            },
            adminLoop);
  }

  private <P, T> CompletableFuture<Answer<T>> ask(
      String name, int limit, TypeToken<P> type, BiFunction<List<P>, FleetRecord, T> merge) {
    String ownJson = own.render(name, limit, Integer.MAX_VALUE);
    Instant askedAt = Instant.parse(Json.GSON.fromJson(ownJson, Part.class).time());
    return peers
        .ask(name, limit)
        .thenApplyAsync(
            view -> {
              String self = view.members().get(0).name().instance();
              List<P> parts = new ArrayList<>();
              parts.add(requireNonNull(PartReader.read(ownJson, type, self, askedAt)).body());
              List<SidecarName> heard = new ArrayList<>();
              List<SidecarName> unreadable = new ArrayList<>();
              boolean trimmed = false;
              for (FleetView.Part part : view.parts()) {
                String instance = KeyText.printable(part.from().instance());
                Read<P> read = PartReader.read(part.json(), type, instance, askedAt);
                (read == null ? unreadable : heard).add(part.from());
                if (read != null) {
                  parts.add(read.body());
                  trimmed |= read.trimmed();
                }
              }
              FleetRecord fleet = FleetRecord.of(view, heard, unreadable, trimmed);
              return new Answer<>(fleet, merge.apply(parts, fleet));
            },
            adminLoop);
  }
}
