package io.nilwatch.engine;

import io.nilwatch.command.Key;
import io.nilwatch.session.Client;
import io.nilwatch.session.Session;
import io.nilwatch.session.Watch;
import io.nilwatch.session.Window;
import java.util.List;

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
   */
  public record WindowView(
      Window.State state, List<Key> keys, int keyCount, long ageNanos, boolean lingered) {}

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
                        window.watches().stream().anyMatch(Watch::lingered)))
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
