package io.nilwatch.blame;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.nilwatch.blame.Observatory.Line;
import io.nilwatch.resp.Reply;
import io.nilwatch.session.Credentials;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** One tracker per Redis user, opened ahead of need so that no {@code WATCH} waits for one. */
final class Trackers {
  private static final int MAX_USERS = 16;
  private static final int MAX_WAITING = 256;
  private static final long REOPEN_PAUSE = TimeUnit.MILLISECONDS.toNanos(500);

  private static final class Seat {
    final Set<String> refused = new HashSet<>();
    Credentials credentials;
    @Nullable Tracker tracker;
    @Nullable CompletableFuture<@Nullable Tracker> opening;
    int waiting;
    long openedAt;

    Seat(Credentials credentials, long openedAt) {
      this.credentials = credentials;
      this.openedAt = openedAt;
    }
  }

  private final Map<String, Seat> seats = new HashMap<>();
  private final Cache<String, Boolean> refusedUsers =
      Caffeine.newBuilder()
          .maximumSize(1024)
          .expireAfterWrite(Duration.ofMinutes(10))
          .executor(Runnable::run)
          .build();
  private final Cache<String, Boolean> warnedUsers =
      Caffeine.newBuilder().maximumSize(1024).executor(Runnable::run).build();
  private final Ledger ledger;
  private final Footprint footprint;
  private final Observatory observatory;
  private long lastLineId;

  Trackers(Ledger ledger, Footprint footprint, Observatory observatory) {
    this.ledger = ledger;
    this.footprint = footprint;
    this.observatory = observatory;
  }

  /** This user's tracker, at once unless it has to be opened. Null if none can be had. */
  CompletableFuture<@Nullable Tracker> get(Credentials credentials) {
    String user = credentials.effectiveUser();
    Seat seat = seats.get(user);
    if (seat == null) {
      seats.values().removeIf(other -> other.tracker == null && other.opening == null);
      if (seats.size() >= MAX_USERS || refusedUsers.getIfPresent(user) != null) {
        return CompletableFuture.completedFuture(null);
      }
      seat = new Seat(credentials, observatory.now() - REOPEN_PAUSE);
      seats.put(user, seat);
    }
    boolean rotated = !seat.credentials.equals(credentials);
    seat.credentials = credentials;
    if (seat.tracker != null) {
      return CompletableFuture.completedFuture(seat.tracker.isCongested() ? null : seat.tracker);
    }
    CompletableFuture<@Nullable Tracker> opening =
        seat.opening == null ? openSoon(seat, rotated) : seat.opening;
    return seat.waiting++ < MAX_WAITING ? opening : CompletableFuture.completedFuture(null);
  }

  private CompletableFuture<@Nullable Tracker> openSoon(Seat seat, boolean atOnce) {
    CompletableFuture<@Nullable Tracker> opening = new CompletableFuture<>();
    seat.opening = opening;
    seat.waiting = 0;
    long pause = seat.openedAt + REOPEN_PAUSE - observatory.now();
    if (atOnce || pause <= 0) {
      open(seat, opening);
    } else {
      observatory.schedule(() -> open(seat, opening), pause);
    }
    return opening;
  }

  @SuppressWarnings("FutureReturnValueIgnored")
  private void open(Seat seat, CompletableFuture<@Nullable Tracker> opening) {
    seat.openedAt = observatory.now();
    observatory
        .open(seat.credentials, push -> onPush(seat, push), () -> onClose(seat))
        .thenCompose(
            line -> line == null ? CompletableFuture.completedFuture(false) : setUp(seat, line))
        .whenComplete(
            (opened, failure) -> {
              seat.opening = null;
              opening.complete(seat.tracker);
            });
  }

  private CompletableFuture<Boolean> setUp(Seat seat, Line line) {
    // Connection numbers only go down when the server has restarted, with an empty table.
    if (line.id() <= lastLineId) {
      footprint.clear();
    }
    lastLineId = line.id();
    return line.send(Tracker.setUp())
        .thenApply(
            replies -> {
              Reply error = replies.stream().filter(Reply::isError).findFirst().orElse(null);
              if (error == null) {
                seat.tracker = new Tracker(line, ledger, footprint, observatory, seat.refused);
              } else {
                line.close();
                onError(seat.credentials, error);
              }
              return error == null;
            });
  }

  /** A refusal lands in the server's {@code ACL LOG}, so it is not provoked again for a while. */
  void onError(Credentials credentials, Reply error) {
    String user = credentials.effectiveUser();
    // A user who is refused one key may still be allowed every command.
    boolean ofCommand = error.isError("NOPERM") && !error.text().contains("permissions to access");
    if (!ofCommand && !error.isError("ERR")) {
      return;
    }
    refusedUsers.put(user, true);
    if (warnedUsers.asMap().put(user, true) == null) {
      observatory.warn(
          ("Redis refuses user '%s' a command that attribution needs (%s), so conflicts with"
                  + " outside writers will be reported as unknown. docs/attribution.md lists the"
                  + " rights.")
              .formatted(user, error.errorCode()));
    }
    Seat seat = seats.remove(user);
    if (seat != null && seat.tracker != null) {
      seat.tracker.close();
    }
  }

  private void onPush(Seat seat, Reply push) {
    if (seat.tracker != null) {
      seat.tracker.onPush(push);
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored")
  private void onClose(Seat seat) {
    boolean wasOpen = seat.tracker != null;
    seat.tracker = null;
    if (wasOpen) {
      get(seat.credentials);
    }
  }
}
