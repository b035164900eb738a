package io.nilwatch.agent;

import java.util.Arrays;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The agent's state for a connection as the application holds it, which decides on each command's
 * note. Threads that share a connection race on the window, which at worst costs a note.
 */
public final class Sender {
  private static final boolean NOTE_ALL = Agent.notesAll();
  private static final SiteBudget BUDGET = new SiteBudget(System::nanoTime, Sites::current);

  /** A connection to a cluster shares it with those to the nodes. */
  private static final class Lease {
    final AtomicLong number = new AtomicLong();

    /** The last to begin a window. */
    volatile @Nullable Sender watcher;
  }

  private volatile Lease lease = new Lease();
  private volatile @Nullable Consumer<Note> socket;
  private final Window window = new Window();
  private final Traces traces;

  public Sender(Traces traces) {
    this.traces = traces;
  }

  public void lent() {
    lease.number.incrementAndGet();
  }

  /** Says what can send a note by itself on the socket that has this connection's window. */
  public void sendsOn(Consumer<Note> socket) {
    this.socket = socket;
  }

  /** With a window open, the next lease starts now, as nobody may ever borrow it again. */
  public void returned() {
    Sender watcher = lease.watcher;
    Consumer<Note> open = watcher != null && watcher.window.isOpen() ? watcher.socket : null;
    if (open != null && !Faults.stopped()) {
      open.accept(new Note(Verb.KEYLESS, null, null, 0, lease.number.incrementAndGet(), this));
    }
  }

  public boolean hasLease(long number) {
    return lease.number.get() == number;
  }

  /** From now on it has the other's lease, unless a pool lends it on its own. */
  public void isLentWith(Sender other) {
    if (hasLease(0)) {
      lease = other.lease;
    }
  }

  /**
   * Describes a command. It must be called on the application's thread, for every command.
   *
   * @param shape that of the first key
   * @param heard whether a proxy may come to read the note
   */
  public Note describe(byte[] name, Verb verb, int shape, long thread, boolean heard) {
    boolean inWindow = window.isOpen() || verb.isBoundary();
    boolean queuedWrite = window.isQueuing() && verb.writes();
    window.apply(verb, 0);
    if (verb == Verb.WATCH || verb == Verb.MULTI) {
      lease.watcher = this;
    }
    if (queuedWrite) {
      KeyShapes.guard(shape);
    }
    boolean guarded = KeyShapes.isGuarded(shape);
    if (!heard || !(NOTE_ALL || inWindow || guarded || verb.writes())) {
      return verb.isBoundary() ? new Note(verb, null, null, 0, 0, this) : Note.NONE;
    }
    SiteBudget.Rank rank = SiteBudget.Rank.OTHER;
    if (queuedWrite) {
      rank = SiteBudget.Rank.IN_TRANSACTION;
    } else if (guarded && verb.writes()) {
      rank = SiteBudget.Rank.GUARDED_KEY;
    }
    String site =
        NOTE_ALL || verb == Verb.WATCH
            ? Sites.current()
            : BUDGET.site(Arrays.hashCode(name) + shape + (queuedWrite ? 1 : 0), rank);
    return new Note(verb, site, traces.current(), thread, lease.number.get(), this);
  }
}
