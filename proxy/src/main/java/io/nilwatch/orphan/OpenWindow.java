package io.nilwatch.orphan;

import io.nilwatch.command.Kind;
import io.nilwatch.command.Request;
import io.nilwatch.guard.Link;
import io.nilwatch.orphan.WindowTable.Count;
import io.nilwatch.resp.Header;
import io.nilwatch.session.CommandListener;
import io.nilwatch.session.Health;
import io.nilwatch.session.Outcome;
import io.nilwatch.session.Session;
import io.nilwatch.session.UnobservedReason;
import io.nilwatch.session.Watch;
import io.nilwatch.session.Window;
import io.nilwatch.time.TaskTimer;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Keeps one connection's window in the {@link WindowTable}, from before its {@code WATCH} goes out
 * until the reply that ends it is with the client's socket. A client that has not had that reply
 * may send its transaction again.
 *
 * <p>After an abort that would lose an update, and a client whose write fails drops what it has not
 * read. So an aborted window stays counted until the client closes, or has waited for a later
 * {@code WATCH} to be answered, or has had as long to read as an orphan lasts. Its next command
 * shows nothing: it may be pipelining.
 */
public final class OpenWindow extends CommandListener {
  private static final int FEW_KEYS = 8;
  private static final int MAX_ENDED_KEYS = 16 * 1024;

  /** How far the client is known to have got with its latest abort. */
  private enum Abort {
    READ,
    UNSENT,
    SENT
  }

  /** The same for the reply to a {@code WATCH} behind that abort. */
  private enum NextWatch {
    NONE,
    UNSENT,
    SENT
  }

  private final Session session;
  private final Link link;
  private final Orphans orphans;
  private final WindowTable table;
  private final TaskTimer timer;

  // Whether this connection is among the table's counts.
  private boolean countedOpen;
  private boolean countedInMulti;

  /** How many watches have been sent and have not ended. */
  private int listed;

  /** The slots of keys that are no longer watched, and are still listed. */
  private int[] ended = new int[FEW_KEYS];

  private int endedCount;

  /** Without replies there is no telling when the window ends, so it lasts until the close. */
  private boolean unobserved;

  /** Whether a watch has ended since the client was last sent all its replies. */
  private boolean endUnsent;

  private Abort abort = Abort.READ;
  private long abortSentAt;
  private NextWatch nextWatch = NextWatch.NONE;
  private long nextWatchSentAt;

  private boolean clientLeft;

  private OpenWindow(Session session, Link link, Orphans orphans) {
    this.link = link;
    this.session = session;
    this.orphans = orphans;
    this.table = orphans.table();
    timer = new TaskTimer(link::schedule, this::onTimer);
  }

  public static OpenWindow attach(Session session, Link link, Orphans orphans) {
    OpenWindow window = new OpenWindow(session, link, orphans);
    session.addListener(window);
    return window;
  }

  /** False where {@link #onRepliesSent} would change nothing, as in the middle of a window. */
  public boolean awaitsRepliesSent() {
    boolean midWindow = !countedInMulti && listed > 0 && !endUnsent && abort == Abort.READ;
    return countedOpen && !midWindow;
  }

  /** Whether the server has, or is about to have, a watch of the client's. */
  public boolean isOpen() {
    return unobserved || !session.watches().isEmpty() || session.backlog().hasWatch();
  }

  @Override
  public void onWatchSent(List<Watch> watches) {
    count(true, countedInMulti);
    listed += watches.size();
    boolean maySelect = session.backlog().changesMoreThanWatches();
    int database = maySelect ? Watch.ANY_DATABASE : session.profile().database();
    for (int i = 0; i < watches.size(); i++) {
      watches.get(i).slot = table.list(KeyMark.of(watches.get(i).key(), database));
    }
  }

  @Override
  public void onWatchAccepted(List<Watch> added, long now) {
    if (abort != Abort.READ && nextWatch == NextWatch.NONE) {
      nextWatch = NextWatch.UNSENT;
    }
  }

  @Override
  public void onRan(Request request, Header reply, long sentAt, long now) {
    Kind kind = request.kind();
    if (kind == Kind.MULTI && !session.watches().isEmpty()) {
      count(true, true);
    }
    // A watch guards nothing unless its client waits for that reply, or a later one, before it
    // acts.
    if (nextWatch == NextWatch.SENT
        && (kind == Kind.MULTI || kind == Kind.UNWATCH)
        && sentAt - nextWatchSentAt >= 0) {
      onAbortRead();
    }
  }

  @Override
  public void onTransactionEnded(Outcome outcome, @Nullable Window guilty, long sentAt, long now) {
    boolean aborted = outcome == Outcome.CONFLICT || outcome == Outcome.FAILED;
    if (aborted && !session.watches().isEmpty() && !clientLeft) {
      abort = Abort.UNSENT;
      nextWatch = NextWatch.NONE;
    }
  }

  @Override
  public void onWatchEnded(Watch watch) {
    listed--;
    endUnsent = true;
    keepListed(watch.slot);
  }

  private void keepListed(int slot) {
    if (slot == WindowTable.NO_SLOT) {
      return;
    }
    if (endedCount == MAX_ENDED_KEYS) {
      table.free(slot);
      return;
    }
    if (endedCount == ended.length) {
      ended = Arrays.copyOf(ended, 2 * endedCount);
    }
    ended[endedCount++] = slot;
  }

  @Override
  public void onUnobserved(UnobservedReason reason) {
    if (isOpen()) {
      unobserved = true;
      count(true, true);
    }
  }

  public void onUnobservedWatch(Request watch) {
    unobserved = true;
    count(true, true);
    watch.keys().forEach(key -> keepListed(table.list(KeyMark.of(key, Watch.ANY_DATABASE))));
  }

  /** The client has been sent every reply that the session has seen. */
  public void onRepliesSent() {
    endUnsent = false;
    if (abort == Abort.READ) {
      uncountWhatHasEnded();
      return;
    }
    if (nextWatch == NextWatch.UNSENT) {
      nextWatch = NextWatch.SENT;
      nextWatchSentAt = link.now();
    }
    if (abort == Abort.UNSENT) {
      abort = Abort.SENT;
      abortSentAt = link.now();
      awaitTimeout();
    }
  }

  /** The client has closed its end, so no write of its can fail any more. */
  public void onClientLeft() {
    clientLeft = true;
    if (abort != Abort.READ) {
      onAbortRead();
    }
  }

  private void awaitTimeout() {
    long left = abortSentAt + orphans.timeout() - link.now();
    if (left <= 0) {
      onAbortRead();
    } else {
      timer.start(left);
    }
  }

  private void onTimer() {
    if (abort == Abort.SENT) {
      awaitTimeout();
    }
  }

  private void onAbortRead() {
    abort = Abort.READ;
    nextWatch = NextWatch.NONE;
    if (!endUnsent) {
      uncountWhatHasEnded();
    }
  }

  private void uncountWhatHasEnded() {
    if (!isOpen()) {
      forget();
    } else if (!unobserved) {
      unlistEndedKeys();
      count(true, countedInMulti && session.isInMulti());
    }
  }

  /** The client has ended the window. */
  public void forget() {
    unlistEndedKeys();
    count(false, false);
  }

  /**
   * Something else has. The session must be closed.
   *
   * @param byProxy false for a cut that the client would have had on a direct connection too
   */
  public void orphan(boolean byProxy, String server, Supplier<CompletableFuture<Health>> health) {
    if (countedOpen) {
      String reason = byProxy ? "nilwatch closed it" : "Redis closed it";
      int[] slots = Arrays.copyOf(ended, endedCount);
      endedCount = 0;
      orphans.add(
          new Orphan(
              link.now(), reason, slots, null, countedInMulti ? 1 : 0, byProxy ? 1 : 0, true),
          server,
          health);
      forget();
    }
  }

  private void unlistEndedKeys() {
    while (endedCount > 0) {
      table.free(ended[--endedCount]);
    }
    if (ended.length > FEW_KEYS * FEW_KEYS) {
      ended = new int[FEW_KEYS];
    }
  }

  private void count(boolean open, boolean inMulti) {
    if (open != countedOpen) {
      countedOpen = open;
      table.add(Count.OPEN, open ? 1 : -1);
    }
    if (inMulti != countedInMulti) {
      countedInMulti = inMulti;
      table.add(Count.OPEN_IN_MULTI, inMulti ? 1 : -1);
    }
  }
}
