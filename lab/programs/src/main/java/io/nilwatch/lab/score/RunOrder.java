package io.nilwatch.lab.score;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Works out from {@code MONITOR} what changed in each window. A value is its writer's name. */
final class RunOrder {
  static final String OUTSIDER = "outsider";

  /** In a fleet, this and the instance follow the name. */
  static final String AT = "@";

  private record Window(Set<String> keys, Set<Change> changes) {}

  private final Map<String, Window> openByAddress = new HashMap<>();
  private final Map<String, Set<Change>> changesByTrace = new HashMap<>();

  void onCommand(String address, List<String> command) {
    Window window = openByAddress.get(address);
    String name = command.get(0);
    if (name.equals("ECHO")) {
      Window opened = new Window(new HashSet<>(), new HashSet<>());
      openByAddress.put(address, opened);
      changesByTrace.put(command.get(1).split("-", -1)[1], opened.changes);
    } else if (name.equals("WATCH") && window != null) {
      window.keys.addAll(command.subList(1, command.size()));
    } else if (name.equals("EXEC")) {
      openByAddress.remove(address);
    } else if (name.equals("SET") || name.equals("APPEND")) {
      onWrite(command.get(1), command.get(2), address.equals("lua") ? "EVAL" : name);
    }
  }

  private void onWrite(String key, String writer, String command) {
    Change change =
        writer.equals(OUTSIDER)
            ? new Change(key, "external_write", null, null)
            : new Change(key, "local_write", writer, command);
    for (Window window : openByAddress.values()) {
      if (window.keys.contains(key)) {
        window.changes.add(change);
      }
    }
  }

  /** For a transaction that got nil. */
  Set<Change> changesIn(String trace) {
    Set<Change> changes = changesByTrace.getOrDefault(trace, Set.of());
    if (changes.isEmpty()) {
      throw new IllegalStateException("MONITOR shows no reason for the nil in trace " + trace);
    }
    return changes;
  }
}
