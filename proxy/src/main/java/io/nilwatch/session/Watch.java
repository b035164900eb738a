package io.nilwatch.session;

import io.nilwatch.command.Fields;
import io.nilwatch.command.Key;
import io.nilwatch.command.Request;
import io.nilwatch.note.Note;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One key of one {@code WATCH}, from the moment that it is sent. */
public final class Watch {
  /** The database of a name that is watched in several, or whose {@code WATCH} is unanswered. */
  public static final int ANY_DATABASE = -1;

  /** What attribution learns about a watch, which this package need not know. */
  public interface Learnt {}

  private final Key key;
  private final long sentAt;
  private final long owner;

  /** The key's, so that tables can pass a watch by without loading its key. */
  final int hash;

  /** What the budget has paid for it. */
  final int cost;

  Note note;
  boolean shared;
  int database = ANY_DATABASE;
  long acceptedAt;
  long origin;
  boolean lingered;
  boolean superseded;
  boolean named;

  // These three belong to the WatchIndex.
  @Nullable Watch later;
  @Nullable Watch earlier;
  boolean listed;

  /** Kept here to save attribution a table. */
  public @Nullable Learnt evidence;

  /** What its connection has used of the key, before {@code MULTI} and after it. */
  public Fields fieldsRead = Fields.NONE;

  public Fields fieldsQueued = Fields.NONE;

  /** Where the state file lists the key. */
  public int slot;

  Watch(Key key, int hash, long owner, long sentAt, Note note, int cost) {
    this.owner = owner;
    this.note = note;
    this.cost = cost;
    this.key = key;
    this.sentAt = sentAt;
    this.hash = hash;
  }

  /** The id of its client. */
  public long owner() {
    return owner;
  }

  public int keyHash() {
    return hash;
  }

  boolean isOn(Key other, int otherHash) {
    return hash == otherHash && key.equals(other);
  }

  boolean isOn(Request request, int keyIndex) {
    return request.keyIs(keyIndex, key, hash);
  }

  public Key key() {
    return key;
  }

  /** That of the key's latest {@code WATCH} in its window. */
  public Note note() {
    return note;
  }

  /** Whether the key was watched again in its window by other code, or for other work. */
  public boolean isShared() {
    return shared;
  }

  /** The window watches the key once, however often it was asked to. */
  void standFor(Watch other) {
    shared |=
        other.shared
            || !note.isOfSameLease(other.note)
            || !note.isOfSameTrace(other.note)
            || !Objects.equals(note.site(), other.note.site());
    note = other.note;
  }

  /** Whether it is in the {@link WatchIndex}. */
  public boolean isListed() {
    return listed;
  }

  /** The watch on the same key that was listed before this one. */
  public @Nullable Watch earlierOnKey() {
    return WatchIndex.from(earlier, key, hash);
  }

  public int database() {
    return database;
  }

  public boolean isIn(int otherDatabase) {
    return database == otherDatabase || database == ANY_DATABASE;
  }

  public long sentAt() {
    return sentAt;
  }

  public boolean isAccepted() {
    return origin != 0;
  }

  public long acceptedAt() {
    return acceptedAt;
  }

  /** The same for keys that were watched in one window, even after windows are merged. */
  public long origin() {
    return origin;
  }

  /** Whether its window was released after a pause. */
  public boolean lingered() {
    return lingered;
  }

  /** Whether the current transaction names the key. */
  public boolean isNamed() {
    return named;
  }
}
