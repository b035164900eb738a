package io.nilwatch.agent;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * Remembers what kinds of key this process guards. A key's shape is a hash of its parts between
 * colons, without the last and without those that hold a digit, so {@code cart:42} and {@code
 * cart:ann} have one shape. Threads race on the table, which at worst costs a note.
 */
public final class KeyShapes {
  private static final int LONGEST = 96;
  private static final int[] GUARDED = new int[4096];

  private KeyShapes() {}

  /** The shape of a key as the client holds it. It is 0 for no key, and for no other. */
  public static int of(@Nullable Object key) {
    if (key instanceof String text) {
      return of(text, text.length());
    }
    if (key instanceof byte[] bytes) {
      return of(bytes, bytes.length);
    }
    if (key instanceof ByteBuffer buffer) {
      byte[] bytes = new byte[Math.min(buffer.remaining(), LONGEST)];
      buffer.get(buffer.position(), bytes);
      return of(bytes);
    }
    // The application's codec could tell more, but need not be safe to call on this thread.
    return key == null ? 0 : of(key.getClass().getName());
  }

  private static int of(Object key, int length) {
    int shape = 0;
    int part = 0;
    boolean digits = false;
    boolean several = false;
    for (int i = 0, end = Math.min(length, LONGEST); i < end; i++) {
      int c = key instanceof byte[] bytes ? bytes[i] : ((String) key).charAt(i);
      if (c == ':') {
        shape = shape * 31 + (digits ? 1 : part);
        part = 0;
        digits = false;
        several = true;
      } else if (c >= '0' && c <= '9') {
        digits = true;
      } else {
        part = part * 31 + c;
      }
    }
    return (several || digits ? shape : part) * 0x9E3779B1 | 1;
  }

  public static void guard(int shape) {
    if (shape != 0 && !isGuarded(shape)) {
      GUARDED[shape >>> 20] = shape;
    }
  }

  static boolean isGuarded(int shape) {
    return shape != 0 && GUARDED[shape >>> 20] == shape;
  }
}
