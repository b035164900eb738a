package io.nilwatch.guard;

import io.nilwatch.command.Key;
import io.nilwatch.event.EventSink;
import io.nilwatch.event.Healing;
import io.nilwatch.session.Client;
import io.nilwatch.session.RecentCommands;
import io.nilwatch.session.Window;
import java.util.ArrayList;
import java.util.List;

/** Remembers the windows that were dropped for the open transaction, to report them if it runs. */
final class HealedWindows {
  private static final int MAX_KEYS = 16;

  private final List<Key> keys = new ArrayList<>(0);
  private boolean changed;

  void add(Window window) {
    window.keys().stream().limit(MAX_KEYS - keys.size()).forEach(keys::add);
    changed |= window.state() == Window.State.DOOMED;
  }

  void report(Client client, RecentCommands commands, EventSink events) {
    if (!keys.isEmpty()) {
      events.emit(new Healing(client, List.copyOf(keys), changed, commands.transaction(), null));
    }
  }

  void clear() {
    keys.clear();
    changed = false;
  }
}
