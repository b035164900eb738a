package io.nilwatch.fleet;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.nilwatch.attribution.Peers;
import io.nilwatch.command.Key;
import io.nilwatch.event.PeersHeard;
import io.nilwatch.time.Scheduler;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.IntSupplier;

/**
 * Gathers this proxy's questions and asks them together, as often as the fleet's budget allows. It
 * lives on the relay's thread.
 */
@SuppressWarnings("FutureReturnValueIgnored")
final class WriterQuestions implements Peers {
  private static final int MAX_WAITING = 4096;

  // The three add up to less than the two seconds in which a record is due.
  private static final long MAX_WAIT = TimeUnit.MILLISECONDS.toNanos(850);
  private static final long MAX_GATHER = TimeUnit.MILLISECONDS.toNanos(400);
  static final long PATIENCE = TimeUnit.MILLISECONDS.toNanos(600);

  private static final long GATHER = TimeUnit.MILLISECONDS.toNanos(100);

  /** Members must not all find room in the budget at the same moment. */
  private static final long SPREAD_PER_MEMBER = TimeUnit.MILLISECONDS.toNanos(2);

  private static final int MAX_HOT_KEYS = 4096;

  /** A conflict, which is rare if one of its keys was not hot. */
  private record Waiting(
      List<Question> questions, long since, boolean rare, CompletableFuture<Answer> answer) {
    void giveUp(PeersHeard why) {
      answer.complete(unanswered(questions, why));
    }
  }

  /** The rare ones are oldest first, and so are the others. */
  private List<Waiting> waiting = new ArrayList<>();

  /** The digests of the keys that have conflicted lately. */
  private final Cache<Long, Boolean> hotKeys =
      Caffeine.newBuilder()
          .maximumSize(MAX_HOT_KEYS)
          .expireAfterWrite(Duration.ofSeconds(30))
          .executor(Runnable::run)
          .build();

  private final long seed;
  private final LoadBudget budget;
  private final IntSupplier fleetSize;
  private final Scheduler relay;

  /** Sends questions to all members. Completes on the relay's thread, and never fails. */
  private final Function<List<Question>, CompletableFuture<Answer>> askAll;

  WriterQuestions(
      long seed,
      LoadBudget budget,
      IntSupplier fleetSize,
      Scheduler relay,
      Function<List<Question>, CompletableFuture<Answer>> askAll) {
    this.seed = seed;
    this.budget = budget;
    this.fleetSize = fleetSize;
    this.relay = relay;
    this.askAll = askAll;
  }

  static Answer unanswered(List<Question> questions, PeersHeard why) {
    return new Answer(Collections.nCopies(questions.size(), null), why);
  }

  @Override
  public long digest(Key key) {
    return key.digest(seed);
  }

  @Override
  public CompletableFuture<Answer> ask(List<Question> questions) {
    boolean isRare = false;
    for (Question question : questions) {
      isRare |= hotKeys.asMap().putIfAbsent(question.keyDigest(), true) == null;
    }
    Waiting conflict = new Waiting(questions, relay.now(), isRare, new CompletableFuture<>());
    if (waiting.size() >= (isRare ? MAX_WAITING : MAX_WAITING / 2)) {
      conflict.giveUp(PeersHeard.SAMPLED);
      return conflict.answer;
    }
    if (waiting.isEmpty()) {
      askLater();
    }
    waiting.add(conflict);

    return conflict.answer;
  }

  private void askLater() {
    long spread = Math.min(SPREAD_PER_MEMBER * fleetSize.getAsInt(), MAX_GATHER - GATHER);
    relay.schedule(this::askIfAllowed, GATHER + ThreadLocalRandom.current().nextLong(spread));
  }

  private void askIfAllowed() {
    long now = relay.now();
    boolean roomForAll = budget.allows(LoadBudget.Priority.HOT_KEYS, now);
    boolean roomForRare = roomForAll || budget.allows(LoadBudget.Priority.NEW_KEY, now);
    List<Waiting> rareFirst = waiting;
    rareFirst.sort(Comparator.comparing(conflict -> !conflict.rare));
    waiting = new ArrayList<>();
    List<Waiting> batch = new ArrayList<>();
    List<Waiting> late = new ArrayList<>();
    List<Question> questions = new ArrayList<>();
    for (Waiting conflict : rareFirst) {
      if ((conflict.rare ? roomForRare : roomForAll)
          && questions.size() + conflict.questions.size() <= MessageCodec.MAX_QUESTIONS) {
        batch.add(conflict);
        questions.addAll(conflict.questions);
      } else {
        (now - conflict.since > MAX_WAIT ? late : waiting).add(conflict);
      }
    }
    if (!waiting.isEmpty()) {
      askLater();
    }
    if (!batch.isEmpty()) {
      askAll.apply(questions).thenAccept(answer -> distribute(answer, batch));
    }
    late.forEach(conflict -> conflict.giveUp(PeersHeard.SAMPLED));
  }

  private static void distribute(Answer all, List<Waiting> batch) {
    int at = 0;
    for (Waiting conflict : batch) {
      int end = at + conflict.questions.size();
      conflict.answer.complete(new Answer(all.suspects().subList(at, end), all.heard()));
      at = end;
    }
  }
}
