package io.nilwatch.upstream;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.nilwatch.command.Key;
import io.nilwatch.guard.SideConnection;
import io.nilwatch.resp.Batch;
import io.nilwatch.resp.Reply;
import io.nilwatch.session.Window;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** One pooled side connection. */
@SuppressWarnings("FutureReturnValueIgnored")
final class PooledSideConnection implements SideConnection {
  private static final Pattern DIRTY = Pattern.compile(" flags=[A-Za-z]*d");

  private record Hold(Key watched, Consumer<Window.State> onEnd, Runnable putBack, long since) {}

  private final OwnConnection connection;
  private final SideConnectionPool.Target target;
  private final User user;
  private final SideConnectionPool pool;
  private int database;
  private @Nullable Hold hold;
  private long idleSince;
  private boolean probeProven;
  private boolean recalled;
  private boolean checkingRecall;

  PooledSideConnection(
      OwnConnection connection, SideConnectionPool.Target target, SideConnectionPool pool) {
    this.connection = connection;
    this.target = target;
    this.user = target.user();
    this.pool = pool;
    connection.onClose(() -> end(hold, Window.State.LOST));
  }

  SideConnectionPool.Target target() {
    return target;
  }

  long idleSince() {
    return idleSince;
  }

  CompletableFuture<Boolean> select(int wanted) {
    if (wanted == database) {
      return CompletableFuture.completedFuture(true);
    }
    database = wanted;
    return send(Batch.of("SELECT", Integer.toString(wanted)))
        .thenApply(all -> !Reply.anyError(all));
  }

  @Override
  public CompletableFuture<List<Reply>> send(Batch batch) {
    return connection
        .send(batch)
        .thenApply(
            replies -> {
              replies.stream()
                  .filter(Reply::isError)
                  .findFirst()
                  .ifPresent(error -> noteNeeded(user, error));
              return replies;
            });
  }

  /** For a command without which no watch can be released. Returns whether it is refused. */
  static boolean noteNeeded(User user, Reply error) {
    boolean refused = user.note(Purpose.SIDE.name(), error);
    if (refused) {
      user.warnOnce(
          Purpose.SIDE.name(),
          ("Redis refuses a side connection of user '%s' (%s), so that user's lingering watches"
                  + " stay in place. A release needs WATCH, UNWATCH, MULTI, EXEC and DISCARD.")
              .formatted(user.name(), error.errorCode()));
    }
    return refused;
  }

  @Override
  public CompletableFuture<Boolean> canProbe(Key key) {
    return probeProven
        ? completedFuture(true)
        : ProbeProof.holds(connection, key)
            .thenApply(this::onProof)
            .exceptionally(unanswered -> false);
  }

  private boolean onProof(boolean holds) {
    probeProven = holds;
    if (!holds) {
      user.noteUseless(Purpose.SIDE.name());
      user.warnOnce(
          Purpose.SIDE.name(),
          ("Lingering watches of user '%s' stay in place: nothing shows that an empty transaction"
                  + " gets to the server that has the watch. %s")
              .formatted(
                  user.name(),
                  user.may("INFO")
                      ? "Behind a sharding proxy it may not."
                      : "Grant +info, or from Redis 7.0 on +client|info."));
    }
    return holds;
  }

  @Override
  public void hold(Key watched, Consumer<Window.State> onEnd, Runnable putBack) {
    hold = new Hold(watched, onEnd, putBack, System.nanoTime());
  }

  boolean isHeldSince(long time) {
    return hold != null && time - hold.since >= 0;
  }

  boolean isRecalled() {
    return recalled;
  }

  void cancelRecall() {
    recalled = false;
  }

  /**
   * Has it closed once it is given back, and asks for that. A resume that fails loses the guard, so
   * not while the server is busy or no longer serves the key.
   */
  @SuppressWarnings("ReferenceEquality")
  void recall() {
    recalled = true;
    Hold held = hold;
    if (held == null || checkingRecall) {
      return;
    }
    checkingRecall = true;
    connection
        .sendPatiently(Batch.of("WATCH", held.watched.latin1()))
        .thenAcceptBoth(
            askPatiently("PING", Batch.of("PING")),
            (watch, pong) -> {
              checkingRecall = false;
              boolean answers = !Reply.anyError(watch) && (!pong.isError() || !user.may("PING"));
              if (answers && recalled && held == hold) {
                held.putBack.run();
              }
            });
  }

  private CompletableFuture<Reply> askPatiently(String right, Batch command) {
    return connection.ask(right, () -> connection.sendPatiently(command));
  }

  /** Whether every command has been answered. */
  boolean isQuiet() {
    return connection.isIdle();
  }

  CompletableFuture<Reply> readClients() {
    return askPatiently("INFO", Batch.of("INFO", "clients"));
  }

  /**
   * Outlasts the server's {@code timeout}. A dirty flag proves that the window is doomed; a clean
   * one proves nothing, because it misses a key that has expired unnoticed.
   */
  void keepAlive() {
    Hold held = hold;
    if (held != null && user.may("CLIENT INFO")) {
      askPatiently("CLIENT INFO", Batch.of("CLIENT", "INFO"))
          .thenAccept(
              info -> {
                if (DIRTY.matcher(info.text()).find()) {
                  end(held, Window.State.DOOMED);
                }
              });
    } else if (held != null) {
      connection.sendPatiently(Batch.of("WATCH", held.watched.latin1()));
    }
  }

  @SuppressWarnings("ReferenceEquality")
  private void end(@Nullable Hold held, Window.State state) {
    // By now the connection may be holding another client's window.
    if (held != null && held == hold) {
      hold = null;
      held.onEnd.accept(state);
    }
  }

  @Override
  public void giveBack() {
    hold = null;
    idleSince = System.nanoTime();
    if (recalled || connection.wasLoggedOut()) {
      close();
    } else if (connection.isOpen()) {
      // Should this fail, the empty transaction that every borrower starts with clears the watch.
      connection.sendPatiently(Batch.of("UNWATCH"));
      pool.onGivenBack(this);
    }
  }

  void close() {
    connection.close();
  }
}
