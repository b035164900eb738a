package io.nilwatch.tracking;

import io.nilwatch.command.Request;
import io.nilwatch.note.Note;
import io.nilwatch.note.Site;
import io.nilwatch.session.Session;
import org.jspecify.annotations.Nullable;

/** What an agent has said of one connection's latest transaction. */
public final class TransactionNotes {
  private final Session session;
  private Note openWatch = Note.NONE;
  private Note watch = Note.NONE;
  private Note multi = Note.NONE;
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
  public void onMulti(Note note) {
    multi = note;
    watch = openWatch;
    firstQueued = null;
  }

  public void onQueued(Note note) {
    if (firstQueued == null && isOneWork(note, multi)) {
      firstQueued = note.site();
    }
  }

  public Note multi() {
    return multi;
  }

  /** The transaction's own line, whoever watched. */
  public @Nullable Site site() {
    Site opening = lentTo(multi);
    return opening == null ? firstQueued : opening;
  }

  /** Of a write that has just run. An agent cannot afford a site for each. */
  public @Nullable Site siteOf(Request write) {
    Site own = write.note.site();
    return own == null && session.isRunningQueued() ? lentTo(write.note) : own;
  }

  private @Nullable Site lentTo(Note note) {
    if (multi.site() != null && isOneWork(note, multi)) {
      return multi.site();
    }
    return isOneWork(note, watch) ? watch.site() : null;
  }

  private static boolean isOneWork(Note one, Note other) {
    boolean untraced = one.trace() == null && other.trace() == null;
    return one.lease() == other.lease()
        && (untraced ? one.lease() != 0 || one.isOfSameCaller(other) : one.isOfSameTrace(other));
  }
}
