package io.nilwatch.history;

import io.nilwatch.command.Key;
import io.nilwatch.command.Kind;
import io.nilwatch.note.Note;
import io.nilwatch.retry.Retries;
import io.nilwatch.session.Client;
import io.nilwatch.session.ServerInfo;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What one connection did from its first {@code WATCH} or {@code MULTI} to whatever ended them.
 *
 * @param before the commands that ran at once, in order: every {@code WATCH}, the reads, and the
 *     {@code MULTI}. Of those that name no watched key, only the first few are kept.
 * @param queued the commands behind that {@code MULTI}, and an {@code EXEC} that Redis refused
 * @param abortedBy for a nil that only a watch can explain, the keys that may have caused it
 * @param provoked for a provoked nil, the write that it stands for
 * @param lease the latest that an agent has named on the connection, or 0
 * @param clearedWhenLent whether a lease of the connection has begun with {@code UNWATCH} or {@code
 *     RESET}, as some pools have each one do
 * @param toldOf how many of the commands before were in an earlier record, as its window lingered
 * @param cutShort whether commands are missing for lack of room. Such a record proves nothing.
 */
public record Attempt(
    Client client,
    ServerInfo server,
    List<Operation> before,
    List<Operation> queued,
    Ending ending,
    List<Key> abortedBy,
    Retries retries,
    @Nullable Operation provoked,
    long lease,
    boolean clearedWhenLent,
    int toldOf,
    boolean cutShort,
    long startedAt,
    long endedAt)
    implements Recorded {

  /** How an attempt ended, or why it is told of before its end. */
  public enum Ending {
    COMMITTED,
    NIL,
    /** Its {@code EXEC} got an error. */
    FAILED,
    /** By {@code UNWATCH}, {@code DISCARD} or {@code RESET}. */
    WITHDRAWN,
    /** Its connection closed, or is no longer followed. */
    CLOSED,
    /** Its {@code EXEC} found no {@code MULTI}. Any watch stays, and starts the next attempt. */
    NO_MULTI,
    /** A write with no {@code WATCH} and no {@code MULTI}. */
    LONE_WRITE,
    /** Not over: its window has begun to linger. */
    LINGERING,
    /** Not over: its {@code MULTI} has been open for too long. */
    STILL_IN_MULTI;

    public boolean isOver() {
      return this != LINGERING && this != STILL_IN_MULTI;
    }
  }

  public static Attempt of(Operation write) {
    return new Attempt(
        write.client(),
        ServerInfo.UNKNOWN,
        List.of(write),
        List.of(),
        Ending.LONE_WRITE,
        List.of(),
        Retries.NONE,
        null,
        0,
        false,
        0,
        false,
        write.sentAt(),
        write.answeredAt());
  }

  /** Without what earlier borrowers of the connection left open, as far as an agent shows it. */
  public Attempt ofLastBorrower() {
    Note last = before.get(before.size() - 1).note();
    int from = before.size();
    while (from > 0 && !before.get(from - 1).note().isOfOtherLease(last)) {
      from--;
    }
    if (from == 0) {
      return this;
    }
    List<Operation> own = before.subList(from, before.size());
    return new Attempt(
        client,
        server,
        own,
        queued,
        ending,
        List.of(),
        retries,
        provoked,
        lease,
        clearedWhenLent,
        Math.max(0, toldOf - from),
        cutShort,
        own.get(0).sentAt(),
        endedAt);
  }

  public Operation first() {
    return before.get(0);
  }

  public boolean lingered() {
    return toldOf > 0;
  }

  /** The commands before, less those that a rule has had in an earlier record. */
  public List<Operation> untold() {
    return ending == Ending.STILL_IN_MULTI ? List.of() : before.subList(toldOf, before.size());
  }

  /** The {@code WATCH}es that Redis accepted. */
  public Stream<Operation> watches() {
    return before.stream().filter(it -> it.is(Kind.WATCH) && !it.failed());
  }

  public List<Key> watched() {
    return watches().flatMap(watch -> watch.keys().stream()).distinct().toList();
  }

  public boolean isWatching(Key key) {
    return watches().anyMatch(watch -> watch.names(key));
  }

  public boolean isGuarded() {
    return watches().findAny().isPresent();
  }

  /** The first {@code WATCH} of this key in this database. */
  public @Nullable Operation watchOn(Key key, int database) {
    return watches()
        .filter(it -> it.database() == database && it.names(key))
        .findFirst()
        .orElse(null);
  }

  public Stream<Operation> reads() {
    return before.stream().filter(Operation::isRead);
  }

  /** The {@code MULTI} that Redis accepted. */
  public @Nullable Operation multi() {
    Operation last = before.isEmpty() ? null : before.get(before.size() - 1);
    return last != null && last.is(Kind.MULTI) && !last.failed() ? last : null;
  }

  /** Whether its transaction names the key, or may. */
  public boolean queues(Key key) {
    return cutShort || queued.stream().anyMatch(it -> it.names(key) || it.hasHiddenKeys());
  }

  /** In its transaction or before it. */
  public Stream<Operation> writes() {
    return Stream.concat(before.stream(), queued.stream()).filter(it -> !it.written().isEmpty());
  }

  public Stream<Key> keysQueuedForWriting() {
    return queued.stream().flatMap(it -> it.written().stream()).distinct();
  }

  /** The names of its queued commands, which tell one piece of code from another. */
  public List<String> commands() {
    return queued.stream().map(it -> it.command().name()).toList();
  }

  /** Whether it only read before {@code MULTI}, and what it found in its watched keys is known. */
  public boolean isKnownInFull() {
    return !cutShort
        && before.stream()
            .filter(it -> it.is(Kind.PLAIN))
            .allMatch(
                it ->
                    it.isRead()
                        && !it.hasHiddenKeys()
                        && (it.hasKnownReply() || it.keys().stream().noneMatch(this::isWatching)));
  }

  /** Whether Redis has judged its transaction by its watches. */
  public boolean wasExecuted() {
    return ending == Ending.COMMITTED || ending == Ending.NIL;
  }

  public boolean isBy(Client other) {
    return client.id() == other.id();
  }

  @Override
  public int bytes() {
    return Operation.BYTES
        + Stream.concat(before.stream(), queued.stream()).mapToInt(Operation::bytes).sum();
  }
}
