package io.nilwatch.fleet;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.nilwatch.event.OperatorLog;
import io.nilwatch.resp.Batch;
import io.nilwatch.resp.Reply;
import io.nilwatch.time.BackOff;
import io.nilwatch.transport.Loop;
import io.nilwatch.upstream.OwnConnection;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Keeps a member subscribed on a master. Everything completes on the fleet's thread. */
@SuppressWarnings("FutureReturnValueIgnored")
final class ChannelConnection {
  /** Finds a dead connection, or one to a server that is no longer the master. */
  private static final long CHECK = TimeUnit.SECONDS.toNanos(10);

  /** A demotion leaves connections open, so a member that sends asks for the role this often. */
  private static final long ROLE_TRUSTED = TimeUnit.SECONDS.toNanos(1);

  private static final long AFTER_LASTING_PROBLEM = TimeUnit.MINUTES.toNanos(1);
  private static final int MAX_LOGGED = 4;

  private final ChannelSearch search;
  private final SharedClock clock;
  private final Loop loop;
  private final OperatorLog log;
  private final BackOff pauses = new BackOff(Duration.ofMillis(100), Duration.ofSeconds(2));
  private final Set<String> logged = new HashSet<>();
  private @Nullable OwnConnection connection;
  private @Nullable String problem = "it is starting";
  private long roleAskedAt;

  ChannelConnection(ChannelSearch search, SharedClock clock, Loop loop, OperatorLog log) {
    this.search = search;
    this.clock = clock;
    this.loop = loop;
    this.log = log;
  }

  /** Null while it is joined. */
  @Nullable String problem() {
    return problem;
  }

  /** Now, and again whenever it has to. */
  void join(Messenger member) {
    search
        .subscribe(member.channelNames())
        .thenCompose(
            subscribed -> {
              subscribed.onPush(push -> onPush(subscribed, push, member));
              clock.forget();
              return sendTimed(subscribed, new Batch()).thenApply(time -> subscribed);
            })
        .whenComplete(
            (joined, failure) -> {
              if (failure == null) {
                onJoined(joined, member);
              } else {
                logOnce(Problem.in(failure));
                retryAfter(Problem.in(failure), member);
              }
            });
  }

  private void onJoined(OwnConnection joined, Messenger member) {
    connection = joined;
    problem = null;
    roleAskedAt = loop.now();
    pauses.reset();
    logged.clear();
    log.onInfo("Joined the fleet.");
    Future<?> checks =
        loop.thread().scheduleWithFixedDelay(this::readClock, CHECK, CHECK, TimeUnit.NANOSECONDS);
    joined.onClose(
        () -> {
          checks.cancel(false);
          retryAfter(new Problem(Problem.Kind.PASSING, "it has lost its connection"), member);
        });
    member.onJoined();
  }

  private void logOnce(Problem found) {
    if (logged.size() < MAX_LOGGED && logged.add(found.sentence())) {
      if (found.kind == Problem.Kind.NO_LOGIN) {
        log.onInfo(found.sentence());
      } else {
        log.onWarning(found.sentence());
      }
    }
  }

  /** After a random pause, since every member loses its connection at the same moment. */
  private void retryAfter(Problem found, Messenger member) {
    connection = null;
    problem = found.getMessage();
    if (!loop.thread().isShuttingDown()) {
      long pause =
          found.kind == Problem.Kind.LASTING ? AFTER_LASTING_PROBLEM : pauses.onFailure(loop.now());
      loop.schedule(() -> join(member), ThreadLocalRandom.current().nextLong(pause / 2, pause));
    }
  }

  private void onPush(OwnConnection from, Reply push, Messenger member) {
    String kind = push.item(0).text();
    if (kind.equals("smessage") && from.equals(connection)) {
      member.onMessage(push.item(1).text(), push.item(2).text().getBytes(ISO_8859_1));
    } else if (kind.equals("sunsubscribe")) {
      // The slot has moved.
      from.close();
    }
  }

  /** Gives how many subscribers got it, or -1 if it did not go out. */
  CompletableFuture<Integer> publish(String channel, byte[] message, boolean readsClock) {
    OwnConnection joined = connection;
    if (joined == null || joined.isCongested()) {
      return completedFuture(-1);
    }
    leaveIfDemoted(joined);
    Batch batch = Batch.of("SPUBLISH", channel, new String(message, ISO_8859_1));
    return (readsClock ? sendTimed(joined, batch) : joined.send(batch))
        .thenApply(
            replies -> {
              Reply count = replies.get(replies.size() - 1);
              if (Reply.anyError(replies) || count.type() != ':' || !joined.isOpen()) {
                joined.close();
                return -1;
              }
              return (int) count.number();
            });
  }

  /** Never fails; the clock is then fresh unless the connection is lost. */
  CompletableFuture<?> readClock() {
    OwnConnection joined = connection;
    if (joined == null) {
      return completedFuture(false);
    }
    leaveIfDemoted(joined);
    return sendTimed(joined, new Batch());
  }

  private void leaveIfDemoted(OwnConnection joined) {
    if (loop.now() - roleAskedAt >= ROLE_TRUSTED) {
      roleAskedAt = loop.now();
      joined
          .send(Batch.of("HELLO"))
          .thenAccept(
              hello -> {
                if (hello.get(0).field("role").text().equals("replica")
                    || hello.get(0).isError("NOAUTH")) {
                  joined.close();
                }
              });
    }
  }

  /** A {@code TIME} goes ahead of the commands, in the same packet. */
  private CompletableFuture<List<Reply>> sendTimed(OwnConnection on, Batch batch) {
    Batch timed = Batch.of("TIME").addAll(batch);
    long sentAt = loop.now();
    return on.send(timed)
        .thenApply(
            replies -> {
              long micros = replies.get(0).timeInMicros(-1);
              if (micros >= 0) {
                clock.onReading(sentAt, TimeUnit.MICROSECONDS.toNanos(micros), loop.now());
                clock.onHostTime(System.nanoTime(), System.currentTimeMillis(), System.nanoTime());
              }
              return replies;
            });
  }
}
