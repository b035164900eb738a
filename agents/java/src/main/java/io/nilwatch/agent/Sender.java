package io.nilwatch.agent;

import java.util.Arrays;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The agent's state for a connection as the application holds it, which decides on each command's
 * note. Threads that share a connection race on the window, which at worst costs a note.
 */
public final class Sender {
  private static final boolean NOTE_ALL = "all".equals(System.getenv("NILWATCH_NOTES"));
  private static final SiteBudget BUDGET = new SiteBudget(System::nanoTime, Sites::current);

  private volatile AtomicLong lease = new AtomicLong();
  private final Window window = new Window();
  private final Traces traces;

  public Sender(Traces traces) {
    this.traces = traces;
  }

  public void lent() {
    lease.incrementAndGet();
  }

  /** From now on it has the other's lease, unless a pool lends it on its own. */
  public void isLentWith(Sender other) {
    if (lease.get() == 0) {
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
    window.apply(verb);
    if (queuedWrite) {
      KeyShapes.guard(shape);
    }
    boolean guarded = KeyShapes.isGuarded(shape);
    if (!heard || !(NOTE_ALL || inWindow || guarded || verb.writes())) {
      return verb.isBoundary() ? new Note(verb, null, null, 0, 0) : Note.NONE;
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
    return new Note(verb, site, traces.current(), thread, lease.get());
  }
}
