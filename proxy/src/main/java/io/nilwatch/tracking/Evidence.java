package io.nilwatch.tracking;

import io.nilwatch.command.Change;
import io.nilwatch.command.Fields;
import io.nilwatch.command.Key;
import io.nilwatch.note.Site;
import io.nilwatch.session.Client;
import io.nilwatch.session.Watch;
import org.jspecify.annotations.Nullable;

/**
 * All that has been learnt about one watched key. Times are those at which the proxy saw things.
 */
public final class Evidence implements Watch.Learnt {
  /** A write through this proxy. {@code flush} is for {@code FLUSHDB} and {@code FLUSHALL}. */
  public record Write(
      Client client,
      String command,
      int database,
      Change change,
      boolean flush,
      boolean watched,
      long sentAt,
      long answeredAt,
      @Nullable Site site,
      @Nullable String traceparent,
      Fields fields) {
    /** With the fields of another write too, if the same client made it. */
    Write along(@Nullable Write other) {
      Fields both =
          other == null || other.client.id() != client.id() ? fields : fields.plus(other.fields);
      return both.equals(fields)
          ? this
          : new Write(
              client,
              command,
              database,
              change,
              flush,
              watched,
              sentAt,
              answeredAt,
              site,
              traceparent,
              both);
    }
  }

  /** What a read of the key showed. */
  public enum Presence {
    UNKNOWN,
    PRESENT,
    GONE
  }

  public final Watch watch;

  private @Nullable Write certainWrite;
  private @Nullable Write overlappingWrite;
  private @Nullable Write possibleWrite;
  private boolean aborted;
  private long abortedAt;
  private boolean readSent;
  private long readSentAt;
  private long readAnsweredAt;
  private boolean readOvertaken;

  /** The connection on which the server reports changes to the key, if any. */
  public @Nullable Tracker tracker;

  /** Whether a report or a flush that is announced now can lie inside the window. */
  boolean listening = true;

  /** Whether the server's clock proves that the tracking began before the {@code WATCH}. */
  public boolean trackedThroughout;

  /** Whether the tracking began only when a later {@code WATCH} made the window a multi-key one. */
  public boolean trackedLate;

  /** Whether the key was read after the abort, and every report up to then has arrived. */
  boolean reportsAreIn;

  public boolean reported;
  public long reportedAt;

  /** A flush of any database empties the server's tracking table. */
  public boolean flushed;

  /** Whether a change may have had no report that names the key, as with a {@code SWAPDB}. */
  boolean unreportable;

  /** Whether nothing but a writer outside the proxy could have changed it and left it in place. */
  public boolean onlyOutsiderFits;

  boolean expires;
  long expiresAt;

  /** When the tracking began, and in the database that the watch was then taken to be in. */
  private Presence before = Presence.UNKNOWN;

  private int databaseBefore;

  /** After the abort. */
  public Presence after = Presence.UNKNOWN;

  private Evidence(Watch watch) {
    this.watch = watch;
  }

  /** Made when first needed, since most watches end with nothing learnt. */
  public static Evidence on(Watch watch) {
    Evidence evidence = watch.evidence instanceof Evidence known ? known : new Evidence(watch);
    watch.evidence = evidence;
    return evidence;
  }

  public Key key() {
    return watch.key();
  }

  public void onAborted(long now) {
    aborted = true;
    abortedAt = now;
  }

  /** A write from another connection can be answered after the abort and have run before it. */
  void onWrite(Write write) {
    boolean own = isOwn(write);
    boolean outside =
        own ? aborted || !watch.isAccepted() : aborted && write.sentAt - abortedAt >= 0;
    readOvertaken |= !own && isInDatabase(write) && isDuringRead(write.sentAt);
    if (outside || !isInDatabase(write)) {
      return;
    }
    boolean afterWatch = own || (watch.isAccepted() && write.sentAt - watch.acceptedAt() > 0);
    if (write.change == Change.MAYBE) {
      possibleWrite =
          aborted && possibleWrite != null
              ? possibleWrite.along(write)
              : write.along(possibleWrite);
    } else if (!afterWatch) {
      overlappingWrite = write.along(overlappingWrite);
    } else {
      certainWrite = certainWrite == null ? write : certainWrite.along(write);
    }
  }

  /** All that this write's client wrote in and around the window. */
  public Fields fieldsWrittenWith(Write write) {
    return write.along(certainWrite).along(overlappingWrite).along(possibleWrite).fields;
  }

  void onReadSent(long now) {
    readSent = true;
    readSentAt = now;
  }

  void onRead(Presence presence, long now) {
    after = presence;
    readAnsweredAt = now;
  }

  private boolean isDuringRead(long time) {
    return readSent
        && time - readSentAt >= 0
        && (after == Presence.UNKNOWN || time - readAnsweredAt < 0);
  }

  /** Whether the key may be there only because a later write through the proxy made it anew. */
  public boolean mayBeRemade() {
    return readOvertaken && !reported;
  }

  private boolean isInDatabase(Write write) {
    return write.database == Watch.ANY_DATABASE
        || watch.database() == Watch.ANY_DATABASE
        || watch.database() == write.database;
  }

  public boolean isOwn(Write write) {
    return write.client.id() == watch.owner();
  }

  void onTracked(int database, boolean exists) {
    databaseBefore = database;
    before = exists ? Presence.PRESENT : Presence.GONE;
  }

  void onReport(long now) {
    if (listening && !reported) {
      reported = true;
      reportedAt = now;
    }
  }

  void onFlush() {
    flushed |= listening;
  }

  public boolean isAborted() {
    return aborted;
  }

  /** Whether the key is known not to have changed between its WATCH and the EXEC. */
  public boolean isCleared() {
    return trackedThroughout && isQuiet();
  }

  /** Whether the key was followed from about its WATCH on, and showed no sign of a change. */
  public boolean isQuiet() {
    return reportsAreIn && !trackedLate && !reported && !flushed && !unreportable && !cameOrWent();
  }

  /** Whether it existed when the tracking began, and nothing has been heard of it since. */
  boolean isLikelyPresent() {
    return before == Presence.PRESENT && !reported && !flushed;
  }

  public boolean cameOrWent() {
    return databaseBefore == watch.database()
        && before != Presence.UNKNOWN
        && after != Presence.UNKNOWN
        && before != after;
  }

  /** A write that changed the key, sent after the WATCH was answered and over before the EXEC. */
  public @Nullable Write provenWrite(long execSentAt) {
    Write write = certainWrite;
    boolean proven =
        write != null
            && write.database != Watch.ANY_DATABASE
            && write.database == watch.database()
            && (isOwn(write) || execSentAt - write.answeredAt > 0);
    return proven ? write : null;
  }

  /** Whether {@link #likelyWrite} is final. */
  public boolean hasCertainWrite() {
    return certainWrite != null;
  }

  /** A write that changed the key, in or around the window. */
  public @Nullable Write likelyWrite() {
    if (certainWrite != null) {
      return certainWrite;
    }
    return overlappingWrite != null && isInDatabase(overlappingWrite) ? overlappingWrite : null;
  }

  /** A write whose reply does not show whether it changed the key. */
  public @Nullable Write possibleWrite() {
    return possibleWrite != null && isInDatabase(possibleWrite) ? possibleWrite : null;
  }

  public boolean hasExpired() {
    return expires && abortedAt - expiresAt >= 0;
  }
}
