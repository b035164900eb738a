package io.nilwatch.upstream;

import static java.util.concurrent.CompletableFuture.completedFuture;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import io.nilwatch.guard.Urgency;
import io.nilwatch.resp.Batch;
import io.nilwatch.resp.Reply;
import io.nilwatch.session.ServerInfo;
import io.nilwatch.time.BackOff;
import io.nilwatch.transport.Dialer;
import io.nilwatch.upstream.ServerFingerprint.Proof;
import io.nilwatch.upstream.SideConnectionPool.Target;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Opens a side connection, and examines its rights, its server and the room that is left there. */
@SuppressWarnings("FutureReturnValueIgnored")
final class SideConnectionOpener {
  /** A connection that has passed, and what it is. */
  record Opened(OwnConnection connection, Target target) {}

  private static final int MAX_TARGETS = 256;

  /** A target that cannot be met, such as a server that a balancer no longer leads to. */
  private final LoadingCache<Target, BackOff> failures =
      Caffeine.newBuilder()
          .maximumSize(MAX_TARGETS)
          .expireAfterAccess(Duration.ofMinutes(1))
          .executor(Runnable::run)
          .build(target -> new BackOff(Duration.ofSeconds(1), Duration.ofSeconds(30)));

  /** A server that cannot be reached or is the wrong one is likely to be so for every user. */
  private final BackOff anyFailure = new BackOff(Duration.ofSeconds(1), Duration.ofSeconds(1));

  private final Dialer dialer;
  private final Logins logins;
  private final Headroom headroom;
  private final Runnable onTurnedAway;

  SideConnectionOpener(Dialer dialer, Logins logins, Headroom headroom, Runnable onTurnedAway) {
    this.dialer = dialer;
    this.logins = logins;
    this.headroom = headroom;
    this.onTurnedAway = onTurnedAway;
  }

  /** Never fails. */
  CompletableFuture<@Nullable Opened> open(Target target, Urgency urgency) {
    if (anyFailure.isPausing(System.nanoTime())
        || failures.get(target).isPausing(System.nanoTime())) {
      return completedFuture(null);
    }
    return logins
        .open(
            Purpose.SIDE,
            target.user(),
            () -> dialer.dial(target.address()),
            side -> examine(side, target, urgency))
        .exceptionally(
            failure -> {
              onError(target, ErrorReply.in(failure));
              return null;
            });
  }

  private CompletableFuture<@Nullable Opened> examine(
      OwnConnection side, Target target, Urgency urgency) {
    if (ServerInfo.fromHello(side.hello()).isTooOld()) {
      throw new IllegalStateException("This server is too old for a release");
    }
    side.ask("INFO", "clients").thenAccept(headroom::onReading);
    // A cluster's replica redirects the WATCH of a connection that has not asked so.
    CompletableFuture<Reply> readOnly =
        target.readOnly() ? side.ask("READONLY") : completedFuture(Reply.NIL);
    return side.require(Batch.of("UNWATCH").add("MULTI").add("EXEC").add("MULTI").add("DISCARD"))
        .thenCompose(allowed -> identify(side, target.process()))
        .<Reply, @Nullable Opened>thenCombine(
            readOnly,
            (process, reads) -> {
              if (!side.isOpen() || reads.isError() || !target.isMetBy(target.on(process))) {
                // A right that turns out to be missing is no reason to keep other users waiting.
                ServerFingerprint wanted = target.process();
                pause(
                    target,
                    !side.isOpen()
                        || (!reads.isError()
                            && wanted != null
                            && wanted.isComparableWith(process)));
              } else if (headroom.allowsKeeping(urgency)) {
                failures.invalidate(target);
                return new Opened(side, target.on(process));
              }
              side.close();
              return null;
            });
  }

  /** By the order of commands only where a run id is missing at either end. */
  private static CompletableFuture<ServerFingerprint> identify(
      OwnConnection side, @Nullable ServerFingerprint wanted) {
    return ServerFingerprint.UNKNOWN
        .adding(Proof.RUN_ID, side)
        .thenCompose(
            known ->
                known.has(Proof.RUN_ID) && (wanted == null || wanted.has(Proof.RUN_ID))
                    ? completedFuture(known)
                    : known.adding(Proof.COMMAND_ORDER, side));
  }

  /** The error is nil if the server was not reached. */
  private void onError(Target target, Reply error) {
    logins.warnIfRefused(target.user(), error);
    if (Headroom.isRefusal(error)) {
      onTurnedAway.run();
    } else if (!Passwords.isRefusal(error)
        && !PooledSideConnection.noteNeeded(target.user(), error)) {
      pause(target, error.isNil());
    }
  }

  private void pause(Target target, boolean forAll) {
    failures.get(target).onFailure(System.nanoTime());
    if (forAll) {
      anyFailure.onFailure(System.nanoTime());
    }
  }
}
