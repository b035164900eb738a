package io.nilwatch.session;

import io.nilwatch.command.Key;
import io.nilwatch.command.Request;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Watched keys that share one dirty bit in the server. */
public final class Window {
  /** Where the guard is. */
  public enum State {
    /** On the client's own connection. */
    LIVE,
    /** On a side connection. */
    PARKED,
    /** Nowhere: a key is known to have changed. */
    DOOMED,
    /** Nowhere: a fault left it unverifiable. */
    LOST
  }

  private static final int MAX_KEYS = 16 * 1024;
  private static final int MAX_BYTES = 1024 * 1024;

  private final Map<Key, Watch> watches = new LinkedHashMap<>(4);
  private final long id;
  private final int database;
  private final String user;
  private long openedAt;
  private long lastUsedAt;

  /** One bit per key hash, so that most commands are told apart without making a key. */
  private long hashBits;

  private int bytes;
  private boolean mixed;
  private boolean incomplete;
  private boolean named;
  private boolean lingering;
  private boolean healable;
  State state = State.LIVE;

  Window(long id, int database, String user, long openedAt) {
    this.id = id;
    this.database = database;
    this.user = user;
    this.openedAt = openedAt;
  }

  /** False if the window already has the key, or has no room for it. */
  boolean add(Watch watch) {
    Watch earlier = watches.get(watch.key());
    if (earlier != null) {
      earlier.repeated = true;
      earlier.lingered |= watch.lingered;
      earlier.superseded &= watch.superseded;
      earlier.database = earlier.database == watch.database ? watch.database : Watch.ANY_DATABASE;
      return false;
    }
    if (watches.size() == MAX_KEYS || bytes > MAX_BYTES) {
      incomplete = true;
      return false;
    }
    watches.put(watch.key(), watch);
    hashBits |= 1L << watch.key().hashCode();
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
    Watch watch = watches.get(later.key());
    if (watch != null && watch.database == later.database) {
      watch.superseded = true;
    }
  }

  /**
   * Whether the command names a key that has not been watched afresh. Only names are compared: a
   * command can reach another database, and a false match errs towards keeping the guard.
   */
  public boolean isNamedBy(Request request) {
    return match(request, false);
  }

  void onQueued(Request request) {
    named |= match(request, true);
  }

  private boolean match(Request request, boolean mark) {
    boolean found = incomplete;
    if (request.hasHiddenKeys()) {
      for (Watch watch : watches.values()) {
        found |= matchOne(watch, mark);
      }
    }
    for (int i = 0; i < request.keyCount(); i++) {
      Watch watch = mayHave(request.keyHash(i)) ? watches.get(request.key(i)) : null;
      found |= watch != null && matchOne(watch, mark);
    }
    return found;
  }

  private static boolean matchOne(Watch watch, boolean mark) {
    watch.named |= mark;
    return !watch.superseded;
  }

  /** Whether the command spells out one of the keys. */
  boolean isUsedBy(Request request) {
    for (int i = 0; i < request.keyCount(); i++) {
      if (mayHave(request.keyHash(i)) && watches.containsKey(request.key(i))) {
        return true;
      }
    }
    return false;
  }

  boolean mayHave(int keyHash) {
    return (hashBits & (1L << keyHash)) != 0;
  }

  long id() {
    return id;
  }

  public State state() {
    return state;
  }

  public Collection<Watch> watches() {
    return Collections.unmodifiableCollection(watches.values());
  }

  public @Nullable Watch watchOn(Key key) {
    return watches.get(key);
  }

  public Set<Key> keys() {
    return Collections.unmodifiableSet(watches.keySet());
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

  public boolean isWhollySuperseded() {
    return watches.values().stream().allMatch(watch -> watch.superseded);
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

  public void setHealable(boolean healable) {
    this.healable = healable;
  }
}
