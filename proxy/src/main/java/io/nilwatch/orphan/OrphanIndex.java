package io.nilwatch.orphan;

import io.nilwatch.command.Key;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Some of the orphans, by their keys. Only the oldest of a key is looked at, so a hot key with
 * thousands of them costs a write no more.
 */
final class OrphanIndex {
  // Each set has the oldest first.
  private final Set<Orphan> all = new LinkedHashSet<>();
  private final Map<Long, Set<Orphan>> byMark = new HashMap<>();
  private final Set<Orphan> unmarked = new LinkedHashSet<>();

  private final WindowTable table;

  OrphanIndex(WindowTable table) {
    this.table = table;
  }

  void add(Orphan orphan) {
    all.add(orphan);
    for (int slot : orphan.slots) {
      byMark.computeIfAbsent(table.markIn(slot), mark -> new LinkedHashSet<>(2)).add(orphan);
    }
    if (orphan.unmarked != null) {
      unmarked.add(orphan);
    }
  }

  /** Before its slots are freed. */
  void remove(Orphan orphan) {
    if (!all.remove(orphan)) {
      return;
    }
    unmarked.remove(orphan);
    for (int slot : orphan.slots) {
      byMark.computeIfPresent(
          table.markIn(slot), (mark, set) -> set.remove(orphan) && set.isEmpty() ? null : set);
    }
  }

  int size() {
    return all.size();
  }

  boolean anyBefore(long time) {
    return oldestBefore(all, time) != null;
  }

  static @Nullable Orphan oldestBefore(@Nullable Set<Orphan> set, long time) {
    Orphan oldest = set == null || set.isEmpty() ? null : set.iterator().next();
    return oldest != null && oldest.isOlderThan(time) ? oldest : null;
  }

  /** One from before this time that watched the key. */
  @Nullable Orphan watching(Key key, int database, long time) {
    long mark = KeyMark.of(key, database);
    Orphan found = oldestBefore(byMark.get(mark), time);
    found = found != null ? found : oldestBefore(byMark.get(KeyMark.inAnyDatabase(mark)), time);
    return found != null
        ? found
        : unmarked.stream()
            .filter(old -> old.isOlderThan(time) && old.unmarked != null && old.unmarked.test(key))
            .findFirst()
            .orElse(null);
  }
}
