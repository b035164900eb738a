package io.nilwatch.engine;

import io.nilwatch.command.Key;
import io.nilwatch.note.Site;
import io.nilwatch.session.Client;
import io.nilwatch.session.Session;
import io.nilwatch.session.Watch;
import io.nilwatch.session.Window;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A copy of one connection's state, safe to hand to another thread. */
public record ConnectionView(
    Client client,
    String server,
    int database,
    boolean inMulti,
    boolean observed,
    List<WindowView> windows) {
  private static final int MAX_KEYS = 16;

  /**
   * One of its windows.
   *
   * @param keys the first few of {@code keyCount}
   * @param healable whether a transaction that does not name it will drop it
   * @param site that of its first {@code WATCH}
   */
  public record WindowView(
      Window.State state,
      List<Key> keys,
      int keyCount,
      long ageNanos,
      boolean lingered,
      boolean healable,
      @Nullable Site site) {}

  /** Sorts the likeliest leak first: a window that has lingered or left, then the oldest. */
  public record Rank(boolean suspect, long ageNanos) implements Comparable<Rank> {
    static Rank of(Session session, long now) {
      boolean suspect = session.watches().anyLingers();
      long oldest = -1;
      for (Window window : session.watches().all()) {
        suspect |= window.state() != Window.State.LIVE;
        oldest = Math.max(oldest, now - window.openedAt());
      }
      return new Rank(suspect, oldest);
    }

    @Override
    public int compareTo(Rank other) {
      return suspect == other.suspect
          ? Long.compare(other.ageNanos, ageNanos)
          : Boolean.compare(other.suspect, suspect);
    }
  }

  static ConnectionView of(Session session, String server, long now) {
    List<WindowView> windows =
        session.watches().all().stream()
            .map(
                window ->
                    new WindowView(
                        window.state() == Window.State.RESUMING
                            ? Window.State.PARKED
                            : window.state(),
                        window.keys().stream().limit(MAX_KEYS).toList(),
                        window.keys().size(),
                        now - window.openedAt(),
                        window.isLingering() || window.watches().stream().anyMatch(Watch::lingered),
                        window.isHealable(),
                        window.watches().isEmpty() ? null : window.watches().get(0).note().site()))
            .toList();
    return new ConnectionView(
        session.profile().client(),
        server,
        session.profile().database(),
        session.isInMulti(),
        !session.isUnobserved(),
        windows);
  }
}
