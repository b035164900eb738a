package io.nilwatch.orphan;

import io.nilwatch.command.Key;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The windows that an earlier process cut, as its state file has them.
 *
 * @param connections how many had one
 * @param inMulti how many of those were inside {@code MULTI}
 * @param marks the {@link KeyMark} of each watch, so a key can repeat
 * @param unmarked for a file that has no marks: whether a key may have been watched, in any
 *     database
 */
@SuppressWarnings("ArrayRecordComponent")
public record Leftovers(
    int connections, int inMulti, long[] marks, @Nullable Predicate<Key> unmarked) {
  public static final Leftovers NONE = new Leftovers(0, 0, new long[0], null);

  /** For a file that cannot be read. A file is left only by a process that failed or cut one. */
  public static final Leftovers UNKNOWN = new Leftovers(1, 0, new long[0], null);

  /** Without the connections and watches that the same process had when it was last looked at. */
  public Leftovers since(Leftovers earlier) {
    Map<Long, Integer> taken = new HashMap<>();
    Arrays.stream(earlier.marks).forEach(mark -> taken.merge(mark, 1, Integer::sum));
    return new Leftovers(
        Math.max(0, connections - earlier.connections),
        // A live process's table can show a window's count one look before its keys.
        Math.max(Math.min(1, inMulti), inMulti - earlier.inMulti),
        Arrays.stream(marks).filter(mark -> taken.merge(mark, -1, Integer::sum) < 0).toArray(),
        unmarked);
  }
}
