package io.nilwatch.rules;

import io.nilwatch.command.Key;
import io.nilwatch.command.KeyPattern;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What the samples have shown of each key pattern. The longest unused is forgotten first. */
final class ByPattern<T> {
  private static final int MAX_PATTERNS = 1024;

  private final Map<Key, T> entries = new LinkedHashMap<>(16, 0.75f, true);
  private final Supplier<T> blank;

  ByPattern(Supplier<T> blank) {
    this.blank = blank;
  }

  T of(Key key) {
    T entry = entries.computeIfAbsent(KeyPattern.of(key), pattern -> blank.get());
    if (entries.size() > MAX_PATTERNS) {
      entries.remove(entries.keySet().iterator().next());
    }
    return entry;
  }

  @Nullable T find(Key key) {
    return entries.get(KeyPattern.of(key));
  }
}
