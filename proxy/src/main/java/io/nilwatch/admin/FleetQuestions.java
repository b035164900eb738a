package io.nilwatch.admin;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.nilwatch.fleet.FleetView;
import io.nilwatch.fleet.Member;
import io.nilwatch.time.TokenBucket;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** Sends questions to the members, within a budget. For the admin thread only. */
final class FleetQuestions {
  /** A message cuts a longer question short. */
  private static final int MAX_QUESTION_BYTES = 1024;

  /** The replies of all members together cost as much as so many more members. */
  private static final int BULK = 16;

  /** Viewers can make up any number of questions, so these get a quarter of the fleet's budget. */
  private static final int MEMBERS_PER_SECOND = 400;

  private final TokenBucket budget = new TokenBucket(MEMBERS_PER_SECOND, 5 * MEMBERS_PER_SECOND);
  private final ProxyStatus.Peers peers;
  private final Executor adminLoop;
  private final LongSupplier clock;
  private List<Member> members = List.of();
  private List<FleetView.Gone> gone = List.of();

  FleetQuestions(ProxyStatus.Peers peers, Executor adminLoop, LongSupplier clock) {
    this.peers = peers;
    this.adminLoop = adminLoop;
    this.clock = clock;
  }

  /** Completes on the admin thread. */
  CompletableFuture<FleetView> ask(String name, Query query, @Nullable Cursor before, int limit) {
    if (query.isEmpty()) {
      return send(name, limit);
    }
    String question = query.toUri(name) + (before == null ? "" : "#" + before);
    if (question.getBytes(UTF_8).length > MAX_QUESTION_BYTES) {
      throw new BadQuery("the filters are too long to send to the fleet");
    }
    return budget.take(members.size() + BULK, clock.getAsLong()) || members.isEmpty()
        ? send(question, limit)
        : completedFuture(new FleetView(members, gone, List.of(), 0, "too many searches for now"));
  }

  CompletableFuture<FleetView> send(String question, int limit) {
    return peers
        .ask(question, limit)
        .thenApplyAsync(
            view -> {
              members = view.members();
              gone = view.gone();
              return view;
            },
            adminLoop);
  }
}
