package io.nilwatch.tracking;

import io.nilwatch.command.Request;
import io.nilwatch.note.Note;
import io.nilwatch.note.Sameness;
import io.nilwatch.note.Site;
import io.nilwatch.session.Session;
import org.jspecify.annotations.Nullable;

/** What an agent has said of one connection's latest transaction. */
public final class TransactionNotes {
  private final Session session;
  private Note openWatch = Note.NONE;
  private Note watch = Note.NONE;
  private @Nullable Site firstQueued;

  public TransactionNotes(Session session) {
    this.session = session;
  }

  public void onWatch(Note note) {
    openWatch = note;
  }

  public void onWatchesEnded() {
    openWatch = Note.NONE;
  }

  /** The notes are kept past the transaction's end, as its writes are seen only then. */
  public void onMulti() {
    watch = openWatch;
    firstQueued = null;
  }

  public void onQueued(Note note) {
    if (firstQueued == null && mayShareSite(note, session.noteOfMulti())) {
      firstQueued = note.site();
    }
  }

  /** The transaction's own line, whoever watched. */
  public @Nullable Site site() {
    Site opening = lentTo(session.noteOfMulti());
    return opening == null ? firstQueued : opening;
  }

  /** Of a write that has just run. An agent cannot afford a site for each. */
  public @Nullable Site siteOf(Request write) {
    Site own = write.note.site();
    return own == null && session.isRunningQueued() ? lentTo(write.note) : own;
  }

  private @Nullable Site lentTo(Note note) {
    Note multi = session.noteOfMulti();
    if (multi.site() != null && mayShareSite(note, multi)) {
      return multi.site();
    }
    return mayShareSite(note, watch) ? watch.site() : null;
  }

  private static boolean mayShareSite(Note one, Note other) {
    boolean untraced = one.trace() == null && other.trace() == null;
    return one.lease() == other.lease()
        && (one.compareRequest(other) == Sameness.SAME
            || (untraced && (one.lease() != 0 || one.isOfSameCaller(other))));
  }
}
