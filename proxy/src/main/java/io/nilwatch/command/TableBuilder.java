package io.nilwatch.command;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Collects commands by full name ({@code CLIENT LIST}). A later entry replaces an earlier one. */
final class TableBuilder {
  private record Entry(List<KeySpec> specs, Set<Command.Trait> traits) {}

  private final Map<String, Entry> entries = new LinkedHashMap<>();

  void put(String name, List<KeySpec> specs, Set<Command.Trait> traits) {
    entries.put(name, new Entry(specs, traits));
  }

  boolean has(String name) {
    return entries.containsKey(name);
  }

  CommandTable build() {
    Map<String, List<Command>> subcommands = new LinkedHashMap<>();
    entries.forEach(
        (name, entry) -> {
          int space = name.indexOf(' ');
          if (space > 0) {
            subcommands
                .computeIfAbsent(name.substring(0, space), parent -> new ArrayList<>())
                .add(new Command(name, entry.specs, entry.traits, null));
          }
        });
    List<Command> commands = new ArrayList<>();
    entries.forEach(
        (name, entry) -> {
          if (name.indexOf(' ') < 0) {
            List<Command> children = subcommands.get(name);
            CommandTable table =
                children == null ? null : new CommandTable(children, name.length() + 1);
            commands.add(new Command(name, entry.specs, entry.traits, table));
          }
        });
    return new CommandTable(commands, 0);
  }
}
