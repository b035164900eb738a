package io.nilwatch.fleet;

import io.nilwatch.event.Event.Count;
import io.nilwatch.event.EventSink;
import io.nilwatch.time.Scheduler;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Sends sealed requests to all members and gathers their replies, and lets through only messages
 * that are a member's, fresh, and heard for the first time. It lives on the fleet's thread.
 */
@SuppressWarnings("FutureReturnValueIgnored")
final class Messenger {
  /** Nobody waits for a reply after this, and an older message may be a replay. */
  private static final long FRESH = TimeUnit.SECONDS.toNanos(3);

  private static final int MAX_ROUNDS = 64;

  /** Answers a request, or gives null. Completes on the fleet's thread. */
  @FunctionalInterface
  interface Responder {
    CompletableFuture<Message.@Nullable Body> respond(Message.Body request);
  }

  /**
   * What came back.
   *
   * @param unanswered how many subscribers, known or not, did not reply in time
   * @param fromAll whether every subscriber and every known member did
   */
  record Replies(List<Message> messages, int unanswered, boolean fromAll) {}

  private static final class Round {
    final Map<UUID, Message> replies = new HashMap<>();
    final CompletableFuture<Boolean> over = new CompletableFuture<>();

    /** Until Redis has counted the subscribers. Negative if the request did not go out. */
    int expected = Integer.MAX_VALUE;

    void endIfAnswered() {
      if (replies.size() >= expected) {
        over.complete(true);
      }
    }
  }

  final Members members = new Members();
  private final Map<Long, Round> rounds = new HashMap<>();
  private final UUID self = UUID.randomUUID();
  private final FleetSettings settings;
  private final Seal seal;
  private final SharedClock clock;
  private final LoadBudget budget;
  private final Scheduler scheduler;
  private final Responder responder;
  private final EventSink events;
  private final ChannelConnection channels;
  private @Nullable TurnExchange turns;
  private long roundsStarted;
  private long joinedAt;
  private long clockAskedAt;
  private long ownHeard;

  /** How many got this member's latest message to all, itself included. */
  private volatile int size = 1;

  Messenger(
      FleetSettings settings,
      ChannelConnection channels,
      SharedClock clock,
      LoadBudget budget,
      Scheduler scheduler,
      Responder responder,
      EventSink events) {
    this.settings = settings;
    this.seal = new Seal(settings.secret(), self);
    this.clock = clock;
    this.budget = budget;
    this.scheduler = scheduler;
    this.responder = responder;
    this.events = events;
    this.channels = channels;
  }

  /** The one for all members first. */
  List<String> channelNames() {
    FleetSecret secret = settings.secret();
    return turns == null
        ? List.of(secret.channel(), secret.channelOf(self))
        : List.of(secret.channel(), secret.channelOf(self), secret.turnChannel());
  }

  /** Before it joins. */
  void listenForTurns(TurnExchange listener) {
    turns = listener;
  }

  CompletableFuture<Integer> sendTurns(long batch, Message.Turns body) {
    String channel = settings.secret().turnChannel();
    return channels.publish(channel, sealed(channel, batch, body), false);
  }

  /** Any thread may ask. */
  int size() {
    return size;
  }

  /** Perhaps on another server than before. The clock has been read. */
  void onJoined() {
    joinedAt = scheduler.now();
    tellAll(0, new Message.Hello())
        .thenAccept(
            receivers -> {
              if (receivers == 1) {
                events.onInfo(
                    "No other member is in the fleet yet. If others are running, their secret or their Redis may differ.");
              }
            });
  }

  CompletableFuture<?> leave() {
    return tellAll(0, new Message.Goodbye());
  }

  /** Runs the work once times can be converted. */
  <T> CompletableFuture<T> withFreshClock(Supplier<CompletableFuture<T>> work) {
    return clock.isFresh(scheduler.now())
        ? work.get()
        : channels.readClock().thenCompose(read -> work.get());
  }

  /** Gives null if the request did not go out. */
  CompletableFuture<@Nullable Replies> askAll(Message.Body request, long patience) {
    if (rounds.size() >= MAX_ROUNDS) {
      return CompletableFuture.completedFuture(null);
    }
    long id = ++roundsStarted;
    long sentAt = scheduler.now();
    Round round = new Round();
    rounds.put(id, round);
    Future<?> deadline = scheduler.schedule(() -> round.over.complete(true), patience);
    tellAll(id, request)
        .thenAccept(
            receivers -> {
              round.expected = receivers - 1;
              round.endIfAnswered();
            });
    return round.over.<@Nullable Replies>thenApply(
        over -> {
          deadline.cancel(false);
          rounds.remove(id);
          if (round.expected < 0 || round.expected == Integer.MAX_VALUE) {
            return null;
          }
          int unanswered = Math.max(0, round.expected - round.replies.size());
          boolean noneMissing =
              members.onRoundOver(round.replies.keySet(), sentAt, scheduler.now());
          return new Replies(
              List.copyOf(round.replies.values()), unanswered, noneMissing && unanswered == 0);
        });
  }

  private CompletableFuture<Integer> tellAll(long round, Message.Body body) {
    return send(settings.secret().channel(), round, body)
        .whenComplete((receivers, failure) -> size = receivers > 0 ? receivers : size);
  }

  private CompletableFuture<Integer> send(String channel, long round, Message.Body body) {
    return channels.publish(channel, sealed(channel, round, body), true);
  }

  private byte[] sealed(String channel, long round, Message.Body body) {
    long now = clock.toShared(scheduler.now());
    Message message = new Message(settings.name(), settings.release(), now, round, body);
    return seal.seal(channel, MessageCodec.encode(message));
  }

  void onMessage(String channel, byte[] sealed) {
    Seal.Opened opened = seal.open(channel, sealed);
    Message message = opened == null ? null : MessageCodec.decode(opened.content());
    if (opened == null || message == null) {
      events.emit(Count.FLEET_MESSAGE_INVALID);
      return;
    }
    long now = scheduler.now();
    long sentAt = clock.toLocal(message.sentAt());
    // One from before this member joined would be new to it, however often it had been sent.
    boolean fresh = Math.abs(now - sentAt) < FRESH && sentAt - joinedAt > -SharedClock.MAX_AGE;
    if (!fresh || !isNew(opened, message, now)) {
      events.emit(Count.FLEET_MESSAGE_STALE);
      // It may be the clock that has been set.
      readClockIfStale(now);
      return;
    }
    if (channel.equals(settings.secret().channel())) {
      onRequest(opened.sender(), message, sealed.length, now);
    } else if (channel.equals(settings.secret().turnChannel())) {
      if (turns != null && message.body() instanceof Message.Turns batch) {
        turns.onMessage(
            opened.sender().equals(self) ? null : opened.sender(), message.round(), batch);
      }
    } else {
      onReply(opened.sender(), message);
    }
  }

  private boolean isNew(Seal.Opened opened, Message message, long now) {
    if (!opened.sender().equals(self)) {
      return members.onMessage(opened.sender(), opened.number(), message, now);
    }
    boolean isNew = opened.number() > ownHeard;
    ownHeard = Math.max(ownHeard, opened.number());
    return isNew;
  }

  private void readClockIfStale(long now) {
    if (!clock.isFresh(now) && now - clockAskedAt > SharedClock.MAX_AGE) {
      clockAskedAt = now;
      channels.readClock();
    }
  }

  private void onRequest(UUID sender, Message message, int bytes, long now) {
    Message.Body body = message.body();
    if (body instanceof Message.Hello || body instanceof Message.Goodbye) {
      int change =
          body instanceof Message.Goodbye
              ? -1
              : members.hasPredecessor(sender, message.name()) ? 0 : 1;
      size = Math.max(1, size + (sender.equals(self) ? 0 : change));
      return;
    }
    int replyBytes = body instanceof Message.AskView ask ? Math.max(0, ask.maxBytes()) / 4 : bytes;
    budget.charge(size, Math.min(bytes + replyBytes, Seal.MAX_BYTES), now);
    if (sender.equals(self)) {
      return;
    }
    // One of another version is told that this member is here, in the part that it can read.
    withFreshClock(
            () ->
                body instanceof Message.Unreadable
                    ? CompletableFuture.<Message.@Nullable Body>completedFuture(new Message.Hello())
                    : responder.respond(body))
        .thenAccept(
            reply -> {
              if (reply != null) {
                send(settings.secret().channelOf(sender), message.round(), reply);
              }
            })
        .exceptionally(
            bug -> {
              events.onBug(bug);
              return null;
            });
  }

  private void onReply(UUID sender, Message message) {
    Round round = rounds.get(message.round());
    if (round != null) {
      round.replies.put(sender, message);
      round.endIfAnswered();
    }
  }
}
