package io.nilwatch.upstream;

import io.nilwatch.command.Key;
import io.nilwatch.guard.SideConnection;
import io.nilwatch.resp.Batch;
import io.nilwatch.resp.Reply;
import io.nilwatch.session.Credentials;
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

  private record Hold(Key watched, Consumer<Window.State> onEnd) {}

  private final OwnConnection connection;
  private final SideConnectionPool.Target target;
  private final Credentials credentials;
  private final SideConnectionPool pool;
  private int database;
  private @Nullable Hold hold;
  private long idleSince;
  private boolean probeProven;

  PooledSideConnection(
      OwnConnection connection, SideConnectionPool.Target target, SideConnectionPool pool) {
    this.connection = connection;
    this.target = target;
    this.credentials = target.credentials();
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
              pool.rights().noteNeeded(credentials, replies);
              return replies;
            });
  }

  @Override
  public CompletableFuture<Boolean> canProbe(Key key) {
    if (probeProven) {
      return CompletableFuture.completedFuture(true);
    }
    return new ProbeProof(connection, credentials, pool.rights())
        .run(key)
        .thenApply(
            result -> {
              if (result == ProbeProof.Result.UNPROVEN) {
                pool.rights().noteProbeUnproven(credentials);
              }
              probeProven = result == ProbeProof.Result.PROVEN;
              return probeProven;
            });
  }

  @Override
  public void hold(Key watched, Consumer<Window.State> onEnd) {
    hold = new Hold(watched, onEnd);
  }

  /**
   * Outlasts the server's {@code timeout}. A dirty flag proves that the window is doomed; a clean
   * one proves nothing, because it misses a key that has expired unnoticed.
   */
  void keepAlive() {
    Hold held = hold;
    if (held == null || !connection.isIdle()) {
      return;
    }
    Batch batch =
        pool.rights().mayRun(credentials, "CLIENT INFO")
            ? Batch.of("CLIENT", "INFO")
            : Batch.of("WATCH", held.watched.latin1());
    connection
        .sendPatiently(batch)
        .thenAccept(
            replies -> {
              Reply reply = replies.get(0);
              pool.rights().noteOptional(credentials, "CLIENT INFO", reply);
              if (DIRTY.matcher(reply.text()).find()) {
                end(held, Window.State.DOOMED);
              }
            });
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
    if (connection.isOpen()) {
      // Should this fail, the empty transaction that every borrower starts with clears the watch.
      connection.sendPatiently(Batch.of("UNWATCH"));
      pool.onGivenBack(this);
    }
  }

  void close() {
    connection.close();
  }
}
