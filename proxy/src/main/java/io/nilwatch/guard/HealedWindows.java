package io.nilwatch.guard;

import io.nilwatch.command.Key;
import io.nilwatch.event.EventSink;
import io.nilwatch.event.Healing;
import io.nilwatch.note.Site;
import io.nilwatch.session.Client;
import io.nilwatch.session.RecentCommands;
import io.nilwatch.session.Window;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Remembers the windows that were dropped for the open transaction, to report them if it runs. */
final class HealedWindows {
  private static final int MAX_KEYS = 16;

  private static final class Dropped {
    final List<Key> keys = new ArrayList<>();
    boolean changed;
  }

  /** By the line that left them behind, with those that were declared under null. */
  private final Map<@Nullable Site, Dropped> bySite = new LinkedHashMap<>(0);

  void add(Window window, @Nullable Site rescuedFrom) {
    Dropped dropped = bySite.computeIfAbsent(rescuedFrom, any -> new Dropped());
    window.keys().stream().limit(MAX_KEYS - dropped.keys.size()).forEach(dropped.keys::add);
    dropped.changed |= window.state() == Window.State.DOOMED;
  }

  void report(Client client, RecentCommands commands, EventSink events) {
    if (!bySite.isEmpty()) {
      bySite.forEach(
          (site, dropped) ->
              events.emit(
                  new Healing(
                      client,
                      List.copyOf(dropped.keys),
                      dropped.changed,
                      commands.transaction(),
                      site)));
    }
  }

  void clear() {
    bySite.clear();
  }
}
