package io.nilwatch.command;

/** A key's place in a cluster: CRC-16/XMODEM of its hash tag, or of all of it, modulo 16384. */
public final class HashSlot {
  private static final int POLYNOMIAL = 0x1021;
  public static final int SLOTS = 16384;
  private static final char[] CRC_OF_BYTE = new char[256];

  static {
    for (int value = 0; value < CRC_OF_BYTE.length; value++) {
      int crc = value << 8;
      for (int bit = 0; bit < 8; bit++) {
        crc = (crc & 0x8000) == 0 ? crc << 1 : (crc << 1) ^ POLYNOMIAL;
      }
      CRC_OF_BYTE[value] = (char) crc;
    }
  }

  private HashSlot() {}

  public static int of(Key key) {
    byte[] name = key.bytes();
    return of(name, 0, name.length);
  }

  static int of(byte[] bytes, int offset, int length) {
    int end = offset + length;
    int open = indexOf('{', bytes, offset, end);
    int close = indexOf('}', bytes, open + 1, end);
    boolean tagged = close < end && close > open + 1;
    int crc = 0;
    for (int i = tagged ? open + 1 : offset; i < (tagged ? close : end); i++) {
      crc = (crc << 8) ^ CRC_OF_BYTE[((crc >> 8) ^ bytes[i]) & 0xff];
    }
    return crc & (SLOTS - 1);
  }

  private static int indexOf(char wanted, byte[] bytes, int from, int end) {
    int at = from;
    while (at < end && bytes[at] != wanted) {
      at++;
    }
    return at;
  }
}
