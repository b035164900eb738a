package io.nilwatch.command;

import io.netty.buffer.ByteBuf;
import java.util.Arrays;

/**
 * Copies of some of a command's arguments, in arrays that serve one command after another. Most
 * commands have one such argument, which takes no more than the bytes and these fields.
 */
final class Arguments {
  static final int MAX_COUNT = 16 * 1024;
  static final int MAX_BYTES = 1024 * 1024;
  private static final int INITIAL_BYTES = 48;
  private static final int[] NONE = {};

  private byte[] bytes = new byte[INITIAL_BYTES];

  // Both are filled only once there is a second argument.
  private int[] indexes = NONE;
  private int[] offsets = NONE;

  private int firstIndex;
  private int count;
  private int size;
  private int heldBytes = INITIAL_BYTES;

  void clear() {
    count = 0;
    size = 0;
  }

  /** Clears, and lets go of arrays that have grown. */
  void shrink() {
    clear();
    bytes = new byte[INITIAL_BYTES];
    indexes = NONE;
    offsets = NONE;
    heldBytes = INITIAL_BYTES;
  }

  boolean hasRoomFor(int length) {
    return count < MAX_COUNT && size + length <= MAX_BYTES;
  }

  void add(int index, ByteBuf buffer, int offset, int length) {
    if (size + length > bytes.length) {
      resize(Math.max(size + length, 2 * bytes.length), offsets.length);
    }
    buffer.getBytes(offset, bytes, size, length);
    if (count == 0) {
      firstIndex = index;
    } else {
      if (count >= offsets.length) {
        resize(bytes.length, 2 * count);
      }
      indexes[count] = index;
      offsets[count] = size;
    }
    count++;
    size += length;
  }

  private void resize(int byteCount, int argumentCount) {
    if (byteCount > bytes.length) {
      bytes = Arrays.copyOf(bytes, byteCount);
    }
    if (argumentCount > offsets.length) {
      indexes = Arrays.copyOf(indexes, argumentCount);
      offsets = Arrays.copyOf(offsets, argumentCount);
    }
    heldBytes = byteCount + 2 * Integer.BYTES * argumentCount;
  }

  int heldBytes() {
    return heldBytes;
  }

  int count() {
    return count;
  }

  int sizeInBytes() {
    return size;
  }

  /** Where the copy of the command's argument {@code index} is, or a negative number. */
  int positionOf(int index) {
    if (count > 0 && index == firstIndex) {
      return 0;
    }
    // Most commands of several keys have them in a row.
    int inRow = index - firstIndex;
    if (inRow > 0 && inRow < count && indexes[inRow] == index) {
      return inRow;
    }
    return count < 2 ? -1 : Arrays.binarySearch(indexes, 1, count, index);
  }

  int indexAt(int position) {
    return position == 0 ? firstIndex : indexes[position];
  }

  byte[] bytes() {
    return bytes;
  }

  int offset(int position) {
    return position == 0 ? 0 : offsets[position];
  }

  int length(int position) {
    return (position == count - 1 ? size : offsets[position + 1]) - offset(position);
  }

  Key key(int position) {
    return Key.of(bytes, offset(position), length(position));
  }

  /** Copies those from a position on, each behind a byte with its length, and gives the end. */
  int pack(int from, byte[] to, int at) {
    int end = at;
    for (int position = from; position < count; position++) {
      int length = length(position);
      to[end] = (byte) length;
      System.arraycopy(bytes, offset(position), to, end + 1, length);
      end += 1 + length;
    }
    return end;
  }

  int hash(int position) {
    return Key.hash(bytes, offset(position), length(position));
  }

  boolean is(int position, Key key) {
    String name = key.latin1();
    if (length(position) != name.length()) {
      return false;
    }
    int offset = offset(position);
    for (int i = 0; i < name.length(); i++) {
      if ((bytes[offset + i] & 0xff) != name.charAt(i)) {
        return false;
      }
    }
    return true;
  }

  boolean equalsIgnoreCase(int position, String upperCase) {
    if (length(position) != upperCase.length()) {
      return false;
    }
    for (int i = 0; i < upperCase.length(); i++) {
      if (CommandTable.upperCase(bytes[offset(position) + i]) != upperCase.charAt(i)) {
        return false;
      }
    }
    return true;
  }
}
