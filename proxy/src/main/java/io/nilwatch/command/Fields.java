package io.nilwatch.command;

import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * The fields of one hash that some commands name. Like a key, a field can hold a secret.
 *
 * @param packed each name behind its length, with one char per byte
 * @param redacted further fields, which the member that saw them would not send by name
 * @param all false if the commands may touch more of the key than these
 */
public record Fields(String packed, List<String> redacted, boolean all) {
  public static final int MAX_COUNT = 12;

  /** Of all names, and a byte for each one's length. */
  public static final int MAX_BYTES = 200;

  /** The most that one holds on the heap. */
  public static final int HEAP_BYTES = MAX_BYTES + 64;

  public static final Fields NONE = new Fields("", List.of(), true);
  public static final Fields UNKNOWN = new Fields("", List.of(), false);

  /** A name that does not fit is left out whole, since a part of it could escape redaction. */
  public static Fields of(Collection<Key> names, List<String> redacted, boolean all) {
    StringBuilder packed = new StringBuilder();
    int count = 0;
    for (Key name : names) {
      if (count < MAX_COUNT && packed.length() + name.latin1().length() < MAX_BYTES) {
        packed.append((char) name.latin1().length()).append(name.latin1());
        count++;
      }
    }
    return new Fields(packed.toString(), redacted, all && count == names.size());
  }

  public Set<Key> names() {
    Set<Key> names = new LinkedHashSet<>();
    for (int at = 0; at < packed.length(); at += 1 + packed.charAt(at)) {
      names.add(new Key(packed.substring(at + 1, at + 1 + packed.charAt(at))));
    }
    return names;
  }

  public boolean isEmpty() {
    return packed.isEmpty() && redacted.isEmpty();
  }

  /** For fields that this proxy saw itself. */
  public Fields plus(Fields more) {
    if (more.packed.isEmpty() || more.packed.equals(packed)) {
      return more.all || !all ? this : isEmpty() ? UNKNOWN : new Fields(packed, redacted, false);
    }
    if (packed.isEmpty()) {
      return more.plus(this);
    }
    Set<Key> both = names();
    both.addAll(more.names());
    return of(both, redacted, all && more.all);
  }

  /** Leaves the names out, as a key does. */
  @Override
  public String toString() {
    return "Fields[" + packed.length() + " bytes]";
  }
}
