package io.nilwatch.session;

import io.nilwatch.command.Key;
import io.nilwatch.command.Request;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Watched keys that share one dirty bit in the server. */
public final class Window {
  /**
   * Where the guard is. A window can end in any state.
   *
   * <pre>
   * LIVE --release--> PARKED --next MULTI--> RESUMING --probe is clean--> LIVE
   *                     |                       |
   *                     +--a key has changed----+--> DOOMED
   *                     +--a fault--------------+--> LOST
   * </pre>
   */
  public enum State {
    /** On the client's own connection. */
    LIVE,
    /** On a side connection. */
    PARKED,
    /** On both, until the side connection has been probed. */
    RESUMING,
    /** Nowhere: a key is known to have changed. */
    DOOMED,
    /** Nowhere: a fault left it unverifiable, or took its connection. */
    LOST;

    private boolean leadsTo(State next) {
      return switch (next) {
        case PARKED -> this == LIVE;
        case RESUMING -> this == PARKED;
        case LIVE -> this == RESUMING;
        case DOOMED -> this == PARKED || this == RESUMING;
        case LOST -> true;
      };
    }
  }

  private static final int MAX_KEYS = 16 * 1024;
  private static final int MAX_BYTES = 1024 * 1024;

  private static final int MAX_UNINDEXED = 8;

  private final List<Watch> watches;
  private final long id;
  private final int database;
  private final String user;
  private long openedAt;
  private long lastUsedAt;

  /** One bit per key hash, so that most commands are told apart without making a key. */
  private long hashBits;

  /** Only for more keys than are quicker to go through. */
  private @Nullable WatchTable index;

  private int bytes;
  private boolean mixed;
  private boolean incomplete;
  private boolean named;
  private boolean lingering;
  private boolean healable;
  private State state = State.LIVE;

  Window(long id, int database, String user, long openedAt, int keys) {
    watches = new ArrayList<>(keys);
    this.id = id;
    this.database = database;
    this.user = user;
    this.openedAt = openedAt;
  }

  /** False if the window already has the key, or has no room for it. */
  boolean add(Watch watch) {
    Watch earlier = watchOn(watch.key(), watch.hash);
    if (earlier != null) {
      earlier.standFor(watch);
      earlier.lingered |= watch.lingered;
      earlier.superseded &= watch.superseded;
      earlier.database = earlier.database == watch.database ? watch.database : Watch.ANY_DATABASE;
      return false;
    }
    if (watches.size() == MAX_KEYS || bytes > MAX_BYTES) {
      incomplete = true;
      return false;
    }
    watches.add(watch);
    if (watches.size() > MAX_UNINDEXED) {
      index = index == null ? new WatchTable() : index;
      index.catchUpWith(watches);
    }
    hashBits |= 1L << watch.hash;
    bytes += watch.key().latin1().length();
    return true;
  }

  void onWatch(Profile profile, boolean keysKnown, long now) {
    mixed |= !isSessionOf(profile);
    incomplete |= !keysKnown;
    lastUsedAt = now;
  }

  /** Takes on what is known of a window whose keys are joining this one. */
  void inherit(Window other) {
    mixed |= other.mixed || other.database != database || !other.user.equals(user);
    incomplete |= other.incomplete;
    lingering |= other.lingering;
    named |= other.named;
    openedAt = other.openedAt - openedAt < 0 ? other.openedAt : openedAt;
  }

  public boolean hasRoomFor(Window other) {
    return watches.size() + other.watches.size() <= MAX_KEYS && bytes + other.bytes <= MAX_BYTES;
  }

  void touch(long now) {
    lastUsedAt = now;
  }

  /** Notes that a key of this released window is now watched by a later one. */
  void supersede(Watch later) {
    Watch watch = watchOn(later.key());
    if (watch != null && watch.database == later.database) {
      watch.superseded = true;
    }
  }

  /**
   * Whether the command names a key that has not been watched afresh. Only names are compared: a
   * command can reach another database, and a false match errs towards keeping the guard.
   */
  public boolean isNamedBy(Request request) {
    return anyNamed(request, watch -> !watch.superseded);
  }

  void onQueued(Request request) {
    named |= anyNamed(request, Window::markNamed);
  }

  /** Puts every watch that the command names to the test, even after one has passed. */
  private boolean anyNamed(Request request, Predicate<Watch> test) {
    boolean found = incomplete;
    if (request.hasHiddenKeys()) {
      for (Watch watch : watches) {
        found |= test.test(watch);
      }
    }
    for (int i = 0; i < request.keyCount(); i++) {
      Watch watch = watchOn(request, i);
      found |= watch != null && test.test(watch);
    }
    return found;
  }

  private static boolean markNamed(Watch watch) {
    watch.named = true;
    return !watch.superseded;
  }

  /** Whether the command spells out one of the keys. */
  boolean isUsedBy(Request request) {
    for (int i = 0; i < request.keyCount(); i++) {
      if (watchOn(request, i) != null) {
        return true;
      }
    }
    return false;
  }

  private boolean mayHave(int keyHash) {
    return (hashBits & (1L << keyHash)) != 0;
  }

  long id() {
    return id;
  }

  /** That of its first {@code WATCH}. */
  public int database() {
    return database;
  }

  public State state() {
    return state;
  }

  /** In the order in which they were made. Not to be changed. */
  public List<Watch> watches() {
    return watches;
  }

  public @Nullable Watch watchOn(Key key) {
    return watchOn(key, key.hashCode());
  }

  private @Nullable Watch watchOn(Key key, int hash) {
    if (!mayHave(hash)) {
      return null;
    }
    if (index != null) {
      return index.on(key, hash);
    }
    for (int i = 0; i < watches.size(); i++) {
      if (watches.get(i).isOn(key, hash)) {
        return watches.get(i);
      }
    }
    return null;
  }

  public @Nullable Watch watchOn(Request request, int key) {
    if (!mayHave(request.keyHash(key))) {
      return null;
    }
    if (index != null) {
      return index.on(request, key);
    }
    for (int i = 0; i < watches.size(); i++) {
      Watch watch = watches.get(i);
      if (watch.isOn(request, key)) {
        return watch;
      }
    }
    return null;
  }

  /** A view, with each key once. */
  public List<Key> keys() {
    return new AbstractList<>() {
      @Override
      public Key get(int i) {
        return watches.get(i).key();
      }

      @Override
      public int size() {
        return watches.size();
      }
    };
  }

  public long openedAt() {
    return openedAt;
  }

  public long lastUsedAt() {
    return lastUsedAt;
  }

  /** Whether every key was watched in the database and as the user that the connection has now. */
  public boolean isSessionOf(Profile profile) {
    return !mixed && database == profile.database() && isUserOf(profile);
  }

  boolean isUserOf(Profile profile) {
    return user.equals(profile.credentials().effectiveUser());
  }

  /** Whether the server watches keys that are not listed here. */
  public boolean isIncomplete() {
    return incomplete;
  }

  /** Whether the current transaction names a key that has not been watched afresh. */
  public boolean isNamed() {
    return named;
  }

  public boolean isLingering() {
    return lingering;
  }

  /** True the first time only. */
  boolean markLingering() {
    boolean first = !lingering;
    lingering = true;
    return first;
  }

  /** Whether the operator's declaration lets a transaction that does not name it drop it. */
  public boolean isHealable() {
    return healable;
  }

  /** Comes with the move to {@code PARKED}. */
  void allowHealing() {
    healable = true;
  }

  void moveTo(State next) {
    if (!state.leadsTo(next)) {
      throw new IllegalStateException("a window went from " + state + " to " + next);
    }
    state = next;
    // Once its keys are watched on the connection again, they can abort whatever is decided later.
    healable &= next != State.RESUMING;
  }
}
