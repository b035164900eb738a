package io.nilwatch.orphan;

import io.nilwatch.command.Key;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The windows that an earlier process cut, as its state file has them.
 *
 * @param connections how many had one
 * @param inMulti how many of those were inside {@code MULTI}
 * @param marks the {@link KeyMark} of each watched key
 * @param unmarked for a file that has no marks: whether a key may have been watched, in any
 *     database
 */
@SuppressWarnings("ArrayRecordComponent")
public record Leftovers(
    int connections, int inMulti, long[] marks, @Nullable Predicate<Key> unmarked) {
  public static final Leftovers NONE = new Leftovers(0, 0, new long[0], null);

  /** For a file that cannot be read. A file is left only by a process that failed or cut one. */
  public static final Leftovers UNKNOWN = new Leftovers(1, 0, new long[0], null);

  /** Without the connections that were counted when the same process was last looked at. */
  public Leftovers since(Leftovers earlier) {
    return new Leftovers(
        Math.max(0, connections - earlier.connections),
        Math.max(0, inMulti - earlier.inMulti),
        marks,
        unmarked);
  }
}
