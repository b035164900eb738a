package io.nilwatch.command;

import io.netty.buffer.ByteBuf;
import java.util.Arrays;

/** Copies of some of a command's arguments, in arrays that serve one command after another. */
final class Arguments {
  static final int MAX_COUNT = 16 * 1024;
  static final int MAX_BYTES = 1024 * 1024;
  private static final int INITIAL_BYTES = 48;
  private static final int INITIAL_COUNT = 2;
  private static final int BYTES_WORTH_KEEPING = 512;
  private static final int COUNT_WORTH_KEEPING = 32;

  private byte[] bytes = new byte[INITIAL_BYTES];
  private int[] indexes = new int[INITIAL_COUNT];
  private int[] ends = new int[INITIAL_COUNT];
  private int count;

  void clear() {
    count = 0;
    if (bytes.length > BYTES_WORTH_KEEPING || ends.length > COUNT_WORTH_KEEPING) {
      bytes = new byte[INITIAL_BYTES];
      indexes = new int[INITIAL_COUNT];
      ends = new int[INITIAL_COUNT];
    }
  }

  boolean hasRoomFor(int length) {
    return count < MAX_COUNT && sizeInBytes() + length <= MAX_BYTES;
  }

  void add(int index, ByteBuf buffer, int offset, int length) {
    int start = sizeInBytes();
    reserve(count + 1, start + length);
    buffer.getBytes(offset, bytes, start, length);
    indexes[count] = index;
    ends[count++] = start + length;
  }

  private void reserve(int arguments, int size) {
    if (size > bytes.length) {
      bytes = Arrays.copyOf(bytes, Math.max(size, 2 * bytes.length));
    }
    if (arguments > ends.length) {
      ends = Arrays.copyOf(ends, Math.max(arguments, 2 * ends.length));
      indexes = Arrays.copyOf(indexes, ends.length);
    }
  }

  int heldBytes() {
    return bytes.length + 2 * Integer.BYTES * ends.length;
  }

  int count() {
    return count;
  }

  int sizeInBytes() {
    return offset(count);
  }

  /** Where the copy of the command's argument {@code index} is, or a negative number. */
  int positionOf(int index) {
    return Arrays.binarySearch(indexes, 0, count, index);
  }

  int indexAt(int position) {
    return indexes[position];
  }

  byte[] bytes() {
    return bytes;
  }

  int offset(int position) {
    return position == 0 ? 0 : ends[position - 1];
  }

  int length(int position) {
    return ends[position] - offset(position);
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
