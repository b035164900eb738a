package io.nilwatch.command;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The keys of a long command that is still arriving. */
public final class EarlyKeys {
  private EarlyKeys() {}

  /** Null unless all of them have arrived. */
  public static @Nullable List<Key> of(Request request) {
    if (request.hasHiddenKeys() || request.command().hasHiddenKeys()) {
      return null;
    }
    List<Key> keys = new ArrayList<>();
    for (KeySpec spec : request.command().keySpecs()) {
      if (!(spec instanceof KeySpec.Range range)) {
        return null;
      }
      for (int index = range.first(); index <= range.last(request); index += range.step()) {
        String key = request.text(index);
        if (key == null) {
          return null;
        }
        keys.add(new Key(key));
      }
    }
    return keys;
  }
}
