package io.nilwatch.orphan;

import io.nilwatch.command.Kind;
import io.nilwatch.command.Request;
import io.nilwatch.resp.Header;
import io.nilwatch.session.Session;
import io.nilwatch.session.SessionListener;
import io.nilwatch.session.UnobservedReason;
import io.nilwatch.session.Watch;
import io.nilwatch.session.Window;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/**
 * Keeps one connection's window in the {@link WindowCounts}, from before its {@code WATCH} goes out
 * until the reply that ends it is with the client's socket. A client that has not had that reply
 * may send its transaction again.
 */
public final class OpenWindow implements SessionListener {
  private static final int FEW_KEYS = 8;
  private static final int MAX_ENDED_KEYS = 1024;

  private final Session session;
  private final Orphans orphans;
  private final WindowCounts counts;

  /** One bit for each of the first three counters that this connection has raised. */
  private int raised;

  /** The hashes of keys that are no longer watched, and are still counted. */
  private int[] ended = new int[FEW_KEYS];

  private int endedCount;

  /** Without replies there is no telling when the window ends, so it lasts until the close. */
  private boolean unobserved;

  private OpenWindow(Session session, Orphans orphans) {
    this.session = session;
    this.orphans = orphans;
    this.counts = orphans.counts();
  }

  public static OpenWindow attach(Session session, Orphans orphans) {
    OpenWindow window = new OpenWindow(session, orphans);
    session.addListener(window);
    return window;
  }

  public boolean isMarked() {
    return raised != 0;
  }

  /** Whether the server has, or is about to have, a watch of the client's. */
  public boolean isOpen() {
    return unobserved || !session.watches().isEmpty() || session.backlog().hasWatch();
  }

  @Override
  public void onWatchSent(List<Watch> watches) {
    raise(WindowCounts.OPEN);
    for (int i = 0; i < watches.size(); i++) {
      counts.addKey(watches.get(i).key().hashCode(), 1);
    }
  }

  @Override
  public void onWatchAccepted(Window live, long now) {
    if (live.isIncomplete()) {
      raise(WindowCounts.UNLISTED);
    }
  }

  @Override
  public void onRan(Request request, Header reply, long sentAt, long now) {
    if (request.kind() == Kind.MULTI && !session.watches().isEmpty()) {
      raise(WindowCounts.IN_MULTI);
    }
  }

  @Override
  public void onWatchEnded(Watch watch) {
    if (endedCount == MAX_ENDED_KEYS) {
      raise(WindowCounts.UNLISTED);
      uncountEndedKeys();
    } else if (endedCount == ended.length) {
      ended = Arrays.copyOf(ended, 2 * endedCount);
    }
    ended[endedCount++] = watch.key().hashCode();
  }

  @Override
  public void onUnobserved(UnobservedReason reason) {
    if (isOpen()) {
      onUnobservedWatch();
    }
  }

  public void onUnobservedWatch() {
    unobserved = true;
    raise(WindowCounts.OPEN);
    raise(WindowCounts.IN_MULTI);
    raise(WindowCounts.UNLISTED);
  }

  /** The client has been sent every reply that the session has seen. */
  public void onRepliesSent() {
    if (!isOpen()) {
      forget();
      return;
    }
    uncountEndedKeys();
    if (!unobserved && !session.isInMulti()) {
      lower(WindowCounts.IN_MULTI);
    }
  }

  /** The client has ended the window. */
  public void forget() {
    uncountEndedKeys();
    lower(WindowCounts.UNLISTED);
    lower(WindowCounts.IN_MULTI);
    lower(WindowCounts.OPEN);
  }

  /**
   * Something else has. The session must be closed.
   *
   * @param reason what became of the connection
   */
  public void orphan(String reason, Supplier<CompletableFuture<Boolean>> isServerReachable) {
    if (isMarked()) {
      BitSet counters = BitSet.valueOf(new long[] {raised});
      for (int i = 0; i < endedCount; i++) {
        counters.set(WindowCounts.firstCounterOf(ended[i]));
        counters.set(WindowCounts.secondCounterOf(ended[i]));
      }
      orphans.add(counters, reason, isServerReachable);
      forget();
    }
  }

  private void uncountEndedKeys() {
    while (endedCount > 0) {
      counts.addKey(ended[--endedCount], -1);
    }
    if (ended.length > FEW_KEYS * FEW_KEYS) {
      ended = new int[FEW_KEYS];
    }
  }

  private void raise(int counter) {
    if ((raised & (1 << counter)) == 0) {
      raised |= 1 << counter;
      counts.add(counter, 1);
    }
  }

  private void lower(int counter) {
    if ((raised & (1 << counter)) != 0) {
      raised &= ~(1 << counter);
      counts.add(counter, -1);
    }
  }
}
