package io.nilwatch.tracking;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.nilwatch.resp.Reply;
import io.nilwatch.session.Credentials;
import io.nilwatch.time.BackOff;
import io.nilwatch.tracking.TrackerAccess.Line;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** One tracker per Redis user, opened ahead of need so that no {@code WATCH} waits for one. */
@SuppressWarnings("FutureReturnValueIgnored")
public final class Trackers {
  private static final int MAX_OPEN = 16;
  private static final int MAX_USERS = 1024;
  private static final int MAX_WAITING = 256;

  /** Callers wait this out, and no longer pause. */
  private static final Duration REOPEN_PAUSE = Duration.ofMillis(500);

  /** A refusal lands in the server's {@code ACL LOG}. */
  private static final Duration AFTER_REFUSAL = Duration.ofMinutes(10);

  private static final class UserTracker {
    /** For a server that takes the connection, and fails the commands that follow. */
    final BackOff setUps = new BackOff(REOPEN_PAUSE, Duration.ofSeconds(30));

    /** Gives null if it could not be opened, or has closed. */
    CompletableFuture<@Nullable Tracker> tracker = completedFuture(null);

    long mayOpenAt;
    boolean warned;

    UserTracker(long now) {
      mayOpenAt = now;
    }

    boolean isAbsent() {
      return tracker.isDone() && tracker.join() == null;
    }
  }

  private final Map<String, UserTracker> byUser = new HashMap<>();
  private final OpenEvidence openEvidence;
  private final TrackingBudget budget;
  private final TrackerAccess access;
  private int open;

  public Trackers(OpenEvidence openEvidence, TrackingBudget budget, TrackerAccess access) {
    this.openEvidence = openEvidence;
    this.budget = budget;
    this.access = access;
  }

  /** This user's tracker, at once unless it has to be opened. Null if none can be had. */
  public CompletableFuture<@Nullable Tracker> get(Credentials credentials) {
    UserTracker user = userOf(credentials);
    if (user.isAbsent() && open < MAX_OPEN) {
      openSoon(user, credentials);
    }
    Tracker ready = user.tracker.getNow(null);
    boolean overloaded =
        ready == null ? user.tracker.getNumberOfDependents() > MAX_WAITING : ready.isCongested();
    return overloaded ? completedFuture(null) : user.tracker;
  }

  private UserTracker userOf(Credentials credentials) {
    if (byUser.size() > MAX_USERS) {
      byUser.values().removeIf(UserTracker::isAbsent);
    }
    return byUser.computeIfAbsent(
        credentials.effectiveUser(), name -> new UserTracker(access.now()));
  }

  private void openSoon(UserTracker user, Credentials credentials) {
    long pause = user.mayOpenAt - access.now();
    if (pause > REOPEN_PAUSE.toNanos()) {
      return;
    }
    open++;
    user.tracker = new CompletableFuture<>();
    if (pause <= 0) {
      open(user, credentials);
    } else {
      access.schedule(() -> open(user, credentials), pause);
    }
  }

  private void open(UserTracker user, Credentials credentials) {
    user.mayOpenAt = access.now() + REOPEN_PAUSE.toNanos();
    access
        .open(credentials)
        .<@Nullable Tracker>thenCompose(
            line -> line == null ? completedFuture(null) : setUp(user, credentials, line))
        .whenComplete(
            (tracker, failure) -> {
              open -= tracker == null ? 1 : 0;
              user.tracker.complete(tracker);
            });
  }

  private CompletableFuture<@Nullable Tracker> setUp(
      UserTracker user, Credentials credentials, Line line) {
    return line.send(Tracker.setUp())
        .<Object, @Nullable Tracker>thenCombine(
            budget.onOpened(line),
            (replies, read) -> {
              Reply error = replies.stream().filter(Reply::isError).findFirst().orElse(Reply.NIL);
              if (error.isError() && line.isOpen()) {
                line.close();
                user.mayOpenAt = access.now() + user.setUps.onFailure(access.now());
                onError(credentials, error);
              }
              return error.isError() || !line.isOpen() ? null : use(user, credentials, line);
            });
  }

  private Tracker use(UserTracker user, Credentials credentials, Line line) {
    user.setUps.reset();
    Tracker tracker = new Tracker(line, openEvidence, budget, access);
    line.onPush(tracker::onPush);
    line.onClose(
        () -> {
          open--;
          user.tracker = completedFuture(null);
          get(credentials);
        });
    return tracker;
  }

  public void onError(Credentials credentials, Reply error) {
    UserTracker user = userOf(credentials);
    // A user who is refused one key or database may still be allowed every command.
    boolean refused =
        error.isError("ERR")
            || (error.isError("NOPERM") && !error.text().contains("permissions to access"));
    if (refused) {
      user.mayOpenAt = access.now() + AFTER_REFUSAL.toNanos();
    }
    if (refused && !user.warned) {
      user.warned = true;
      access.warn(
          ("Redis refuses user '%s' a command that attribution needs (%s), so conflicts with"
                  + " outside writers will be reported as unknown. docs/guarantees.md lists the"
                  + " rights.")
              .formatted(credentials.effectiveUser(), error.errorCode()));
    }
    Tracker tracker = user.tracker.getNow(null);
    // Where the server has ended the login, a new connection gets the newest.
    if (tracker != null && (refused || error.isError("NOAUTH"))) {
      tracker.close();
    }
  }
}
