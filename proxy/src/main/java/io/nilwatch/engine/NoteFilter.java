package io.nilwatch.engine;

import io.nilwatch.guard.Link;
import io.nilwatch.note.Note;
import io.nilwatch.note.NoteFields;
import io.nilwatch.note.Opening;
import io.nilwatch.resp.ByteSink;
import io.nilwatch.resp.Inbox;
import io.nilwatch.resp.RequestScanner;
import io.nilwatch.session.Session;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Takes an agent's probe and notes out from between a client's commands, so that the server never
 * sees them. A note streams past, so one of any length takes no memory.
 */
final class NoteFilter {
  private final Inbox inbox;
  private final ByteSink toServer;
  private final Session session;
  private final Link link;
  private final Consumer<Boolean> onIntroduced;
  private final RequestScanner scanner = new RequestScanner();
  private boolean first = true;

  /** Null unless the probe was answered. */
  private @Nullable NoteFields fields;

  private boolean inNote;
  private boolean introduced;
  private Note note = Note.NONE;

  /**
   * Expects the probe, or a first command.
   *
   * @param onIntroduced is told whether the client's last socket was cut inside a window
   */
  NoteFilter(
      Inbox inbox, ByteSink toServer, Session session, Link link, Consumer<Boolean> onIntroduced) {
    this.inbox = inbox;
    this.toServer = toServer;
    this.session = session;
    this.link = link;
    this.onIntroduced = onIntroduced;
  }

  /** Whether commands have to be told apart even where nothing else needs it. */
  boolean expectsNotes() {
    return fields != null;
  }

  /** The server is about to close, and where commands begin is no longer known. */
  void stop() {
    fields = null;
  }

  /** Between two commands. Returns whether the next bytes are those of the client's own. */
  boolean passToCommand() {
    if (first && !passProbe()) {
      return false;
    }
    NoteFields reading = fields;
    while (reading != null && inbox.hasUnscanned()) {
      Opening opening = inNote ? Opening.YES : Opening.ofNote(inbox.buffer(), inbox.scanned());
      if (opening != Opening.YES || !passNote(reading)) {
        return opening == Opening.NO;
      }
    }
    return inbox.hasUnscanned();
  }

  /** A server that has spoken first is about to close, and its words are the probe's reply. */
  private boolean passProbe() {
    Opening opening =
        session.isUnobserved() ? Opening.NO : Opening.ofProbe(inbox.buffer(), inbox.scanned());
    first = opening == Opening.UNDECIDED;
    if (opening == Opening.YES) {
      dropTo(inbox.scanned() + Opening.PROBE.length());
      fields = new NoteFields();
      session.profile().onAgent();
      link.answer(Opening.ANSWER);
    }
    return !first;
  }

  /** Returns whether its end has been reached. */
  private boolean passNote(NoteFields reading) {
    RequestScanner.Stop stop = scanner.scan(inbox.buffer(), inbox.scanned(), reading);
    dropTo(scanner.position());
    inNote = stop != RequestScanner.Stop.COMPLETE;
    if (stop == RequestScanner.Stop.MALFORMED) {
      // Part of it is gone, so the server could take the rest for commands.
      link.closeAsLost("its agent sent a note that is not RESP");
    } else if (!inNote) {
      note = reading.note();
      session.profile().onNote(note);
      if (!introduced && reading.isIntroduction()) {
        introduced = true;
        onIntroduced.accept(reading.wasCutInWindow());
      }
    }
    return !inNote;
  }

  private void dropTo(int index) {
    inbox.forwardTo(toServer);
    inbox.scannedTo(index);
    inbox.dropScanned();
  }

  /** That of the command which is being read. */
  Note note() {
    return note;
  }

  void onCommandEnded() {
    note = Note.NONE;
  }
}
