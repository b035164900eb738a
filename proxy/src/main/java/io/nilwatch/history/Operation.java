package io.nilwatch.history;

import io.nilwatch.command.Change;
import io.nilwatch.command.Command;
import io.nilwatch.command.Key;
import io.nilwatch.command.Kind;
import io.nilwatch.command.Request;
import io.nilwatch.note.Note;
import io.nilwatch.resp.Header;
import io.nilwatch.session.Client;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One command, who sent it, and what its reply showed. Only the {@link Recorder} changes it, until
 * that reply is whole. Times are the proxy's: Redis ran it between {@link #sentAt} and {@link
 * #answeredAt}.
 */
public final class Operation implements Recorded {
  public static final int BYTES = 160;
  private static final int BYTES_PER_KEY = 96;
  private static final int MAX_ERROR = 96;
  private static final int MAX_UNINDEXED = 8;
  private static final Client PROVOKER = new Client(-1, "nilwatch", "--provoke", null);

  /** What its connection watched when it was sent. */
  public enum Guard {
    NONE,
    OTHER_KEYS,
    /** A key that it writes, or for a read one that it reads; and not by an earlier borrower. */
    ITS_KEYS
  }

  private final Client client;
  private final Note note;
  private final Command command;
  private final int database;
  private final List<Key> keys;
  private final List<Key> written;
  private final boolean hiddenKeys;
  private final boolean conditional;
  private final Guard guard;
  private final @Nullable Details details;
  private final long position;
  private final long issuedAt;

  /** The {@link Watch#origin} of the live window that it ran under, or 0. */
  long window;

  private boolean queued;
  private long transaction;
  private long sentAt;
  private long answeredAt;
  private Change change = Change.NO;
  private @Nullable String error;
  private boolean answered;
  private boolean missed;
  private @Nullable ReadValue reply;

  /** Of many keys. It is made when first needed, which is seldom on the traffic thread. */
  private volatile @Nullable Set<Key> index;

  /**
   * Has no reply yet.
   *
   * @param position counts the commands of its connection
   */
  Operation(
      Client client, int database, Request request, List<Key> keys, Guard guard, long position) {
    this.client = client;
    this.database = database;
    this.keys = keys;
    this.guard = guard;
    this.position = position;
    note = request.note;
    command = request.command();
    written = writtenAmong(keys, request);
    hiddenKeys = request.hasHiddenKeys();
    conditional = !written.isEmpty() && request.isConditional();
    details = request.details instanceof Details noted ? noted : null;
    issuedAt = request.sentAt();
    sentAt = issuedAt;
    answeredAt = issuedAt;
  }

  /** A rival's write to the whole of each key, at this moment. */
  Operation(List<Key> watched, int database, long now) {
    client = PROVOKER;
    note = Note.NONE;
    command = Command.PROVOKED;
    this.database = database;
    keys = watched;
    written = watched;
    hiddenKeys = false;
    conditional = false;
    guard = Guard.NONE;
    details = null;
    position = now;
    issuedAt = now;
    sentAt = now;
    answeredAt = now;
    change = Change.YES;
  }

  public boolean isProvoked() {
    return command == Command.PROVOKED;
  }

  /** A read whose keys are not counted still shows its leading one. */
  static int keyCountOf(Request request) {
    return request.keyCount() == 0 && request.hasLeadingKey() ? 1 : request.keyCount();
  }

  private static List<Key> writtenAmong(List<Key> keys, Request request) {
    if (!request.command().writes() || keys.size() != request.keyCount()) {
      return List.of();
    }
    if (keys.size() == 1) {
      return request.mayWriteKey(0) ? keys : List.of();
    }
    List<Key> written = new ArrayList<>(keys.size());
    for (int i = 0; i < keys.size(); i++) {
      if (request.mayWriteKey(i)) {
        written.add(keys.get(i));
      }
    }
    return written;
  }

  /** The number is the same for all commands of one transaction. */
  void onQueued(long number) {
    transaction = number;
    queued = true;
  }

  /** Its own reply, or its result in that of an {@code EXEC} that was sent at this time. */
  void onAnswered(Request request, Header answer, long sent, long now) {
    sentAt = sent;
    answeredAt = now;
    answered = true;
    if (answer.isError()) {
      error = answer.text().substring(0, Math.min(answer.text().length(), MAX_ERROR));
    }
    if (!written.isEmpty()) {
      change = request.command() == command ? request.change(answer) : Change.MAYBE;
    }
    missed = answer.isNil() || (":*%~".indexOf(answer.type()) >= 0 && answer.number() == 0);
  }

  void onElementMissed() {
    missed = true;
  }

  ReadValue startReply(Header answer) {
    ReadValue started = ReadValue.startingWith(answer);
    reply = started;
    return started;
  }

  public Client client() {
    return client;
  }

  public Note note() {
    return note;
  }

  public Command command() {
    return command;
  }

  public boolean is(Kind kind) {
    return command.kind() == kind;
  }

  public boolean is(String... names) {
    return List.of(names).contains(command.name());
  }

  public int database() {
    return database;
  }

  public List<Key> keys() {
    return keys;
  }

  public @Nullable Key firstKey() {
    return keys.isEmpty() ? null : keys.get(0);
  }

  public boolean names(Key key) {
    if (keys.size() <= MAX_UNINDEXED) {
      return keys.contains(key);
    }
    Set<Key> known = index;
    if (known == null) {
      known = new HashSet<>(keys);
      index = known;
    }
    return known.contains(key);
  }

  /** The keys that it may write. */
  public List<Key> written() {
    return written;
  }

  public boolean writes(Key key) {
    return written.size() == keys.size() ? names(key) : written.contains(key);
  }

  /** Whether it may touch keys that it does not name, as a script may. */
  public boolean hasHiddenKeys() {
    return hiddenKeys;
  }

  /** Whether it tests its key itself, and so needs no watch. */
  public boolean isConditional() {
    return conditional;
  }

  public boolean isRead() {
    return is(Kind.PLAIN) && written.isEmpty() && !keys.isEmpty() && !failed();
  }

  public Guard guard() {
    return guard;
  }

  /** Null unless it was recorded in full. */
  public @Nullable Details details() {
    return details;
  }

  public boolean wasQueued() {
    return queued;
  }

  /** When the client sent it, which for a queued command is before {@link #sentAt}. */
  public long issuedAt() {
    return issuedAt;
  }

  public long sentAt() {
    return sentAt;
  }

  public long answeredAt() {
    return answeredAt;
  }

  /** {@code NO} for a command that never ran. */
  public Change change() {
    return change;
  }

  /** False also for a queued command whose transaction did not commit. */
  public boolean hasRun() {
    return answered && !failed();
  }

  public boolean failed() {
    return error != null;
  }

  /** Its start, which may quote a value and so must not be shown. Empty if there was none. */
  public String error() {
    return error == null ? "" : error;
  }

  /** Whether it found nothing, for one of its keys or fields at least. */
  public boolean missed() {
    return missed;
  }

  /** Only for a read under a watch that was recorded in full. */
  public @Nullable ReadValue reply() {
    return reply;
  }

  boolean hasKnownReply() {
    return reply != null && reply.isKnown();
  }

  /** Whether it is known to be the same command with the same values. */
  public boolean hasArgumentsOf(Operation other) {
    return details != null && other.details != null && details.digest() == other.details.digest();
  }

  /** Whether one {@code EXEC} ran both. */
  public boolean ranWith(Operation other) {
    return queued && other.queued && isBy(other.client) && transaction == other.transaction;
  }

  public boolean isBy(Client other) {
    return client.id() == other.id();
  }

  /** Whether Redis must have run it first. */
  public boolean isBefore(Operation other) {
    return isBy(other.client) ? position < other.position : answeredAt - other.sentAt < 0;
  }

  /** Whether its reply was in when the other was sent, so that the other can depend on it. */
  public boolean canInform(Operation other) {
    return answeredAt - other.issuedAt < 0;
  }

  @Override
  public int bytes() {
    int bytes = BYTES + note.bytes() + (details == null ? 0 : details.bytes());
    for (int i = 0; i < keys.size(); i++) {
      bytes += BYTES_PER_KEY + keys.get(i).latin1().length();
    }
    return bytes;
  }
}
