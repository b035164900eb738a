package io.nilwatch.agent.hooks;

import io.lettuce.core.protocol.RedisCommand;
import io.nilwatch.agent.Note;
import io.nilwatch.agent.NoteEncoder;
import io.nilwatch.agent.Verb;
import io.nilwatch.agent.Window;
import java.util.ArrayDeque;
import java.util.Iterator;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;

/**
 * What outlives the sockets of one Lettuce connection: its name, and its window as the application
 * sees it. Only commands that are done count, since Lettuce replays the others on the next socket.
 */
final class EndpointState implements Consumer<Note> {
  private static final int MOST_PENDING = 65_536;

  private record Pending(RedisCommand<?, ?, ?> command, Verb verb, long lease) {}

  final NoteEncoder encoder = new NoteEncoder();

  private final ReentrantLock lock = new ReentrantLock();
  private final ArrayDeque<Pending> pending = new ArrayDeque<>(4);
  private final Window window = new Window();
  private volatile boolean anyPending;
  private volatile Consumer<Note> socket = note -> {};

  /** Sends a note by itself. */
  @Override
  public void accept(Note note) {
    socket.accept(note);
  }

  /** The application has sent a command that opens or ends a window or a transaction. */
  void sent(RedisCommand<?, ?, ?> command, Note note) {
    lock.lock();
    try {
      if (pending.size() == MOST_PENDING) {
        apply(pending.remove());
      }
      pending.add(new Pending(command, note.verb(), note.lease()));
      anyPending = true;
    } finally {
      lock.unlock();
    }
  }

  /** Lets go of the commands that have had their replies. */
  void repliesRead() {
    if (anyPending) {
      lock.lock();
      try {
        while (!pending.isEmpty() && pending.element().command().isDone()) {
          apply(pending.remove());
        }
        anyPending = !pending.isEmpty();
      } finally {
        lock.unlock();
      }
    }
  }

  void connected(Consumer<Note> socket) {
    this.socket = socket;
    lock.lock();
    try {
      applyAllDone();
      window.reconnected();
      encoder.connected();
    } finally {
      lock.unlock();
    }
  }

  Window.Cut cutFor(long lease) {
    lock.lock();
    try {
      applyAllDone();
      return window.cutFor(lease);
    } finally {
      lock.unlock();
    }
  }

  /** A command that timed out or was rejected may be done before an earlier one. */
  private void applyAllDone() {
    for (Iterator<Pending> all = pending.iterator(); all.hasNext(); ) {
      Pending next = all.next();
      if (next.command().isDone()) {
        all.remove();
        apply(next);
      }
    }
  }

  /** A WATCH or MULTI that failed began nothing, but an EXEC that failed is still the end. */
  private void apply(Pending done) {
    RedisCommand<?, ?, ?> command = done.command();
    boolean failed =
        command.isCancelled() || (command.getOutput() != null && command.getOutput().hasError());
    if (!failed || done.verb() == Verb.END || done.verb() == Verb.UNWATCH) {
      window.apply(done.verb(), done.lease());
    }
  }
}
