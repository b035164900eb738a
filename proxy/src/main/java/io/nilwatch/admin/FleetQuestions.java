package io.nilwatch.admin;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.nilwatch.fleet.FleetView;
import io.nilwatch.fleet.Member;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.LongSupplier;

/** Sends questions to the members, within a budget. For the admin thread only. */
final class FleetQuestions {
  /** A message cuts a longer question short. */
  private static final int MAX_QUESTION_BYTES = 1024;

  /** Viewers can make up any number of questions, so these get a quarter of the fleet's budget. */
  private static final long COST_PER_MEMBER = MICROSECONDS.toNanos(2500);

  /** The replies of all members together cost as much as so many more members. */
  private static final int BULK = 16;

  private static final long CREDIT = SECONDS.toNanos(5);

  private final ProxyStatus.Peers peers;
  private final Executor adminLoop;
  private final LongSupplier clock;
  private List<Member> members = List.of();
  private long paidUntil;

  FleetQuestions(ProxyStatus.Peers peers, Executor adminLoop, LongSupplier clock) {
    this.peers = peers;
    this.adminLoop = adminLoop;
    this.clock = clock;
    this.paidUntil = clock.getAsLong();
  }

  /** Completes on the admin thread. */
  CompletableFuture<FleetView> ask(String name, Query query, int limit, Instant askedAt) {
    if (query.isEmpty()) {
      return send(name, limit);
    }
    String question = query.with("now", askedAt.toString()).toUri(name);
    if (question.getBytes(UTF_8).length > MAX_QUESTION_BYTES) {
      throw new BadQuery("the filters are too long to send to the fleet");
    }
    if (!members.isEmpty() && paidUntil - clock.getAsLong() > CREDIT) {
      return completedFuture(new FleetView(members, List.of(), 0, "too many searches for now"));
    }
    charge();
    return send(question, limit);
  }

  private void charge() {
    long now = clock.getAsLong();
    paidUntil = now + Math.max(0, paidUntil - now) + COST_PER_MEMBER * (members.size() + BULK);
  }

  CompletableFuture<FleetView> send(String question, int limit) {
    return peers
        .ask(question, limit)
        .thenApplyAsync(
            view -> {
              members = view.members();
              return view;
            },
            adminLoop);
  }
}
