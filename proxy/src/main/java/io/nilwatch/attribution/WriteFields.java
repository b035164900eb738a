package io.nilwatch.attribution;

import io.nilwatch.command.Fields;
import io.nilwatch.command.KeptFields;
import io.nilwatch.command.Key;
import io.nilwatch.command.Request;
import java.util.List;

/**
 * The fields of the latest {@link RecentWrites} to hashes, in a ring of bytes. The key is kept with
 * them, because it tells whether they are secret.
 */
final class WriteFields {
  private static final int BYTES = 1 << 20;

  /** Whether the fields are all, and the length of what follows. */
  private static final int HEADER = 3;

  private static final int LONGEST = HEADER + Request.SMALL_BYTES + Fields.MAX_BYTES;

  record Written(Key key, Fields fields) {
    static final Written UNKNOWN = new Written(new Key(""), Fields.UNKNOWN);
  }

  /** An entry runs on past the end, and is never split. */
  private final byte[] ring = new byte[BYTES + LONGEST];

  private final int[] starts = new int[RecentWrites.WRITES];

  /** How many bytes have been put. It may overflow. */
  private int end;

  void put(int slot, Request request) {
    int at = end & (BYTES - 1);
    int length = KeptFields.packWithKey(request, ring, at + HEADER) - at - HEADER;
    ring[at] = (byte) (KeptFields.areAll(request) ? 1 : 0);
    ring[at + 1] = (byte) (length >> Byte.SIZE);
    ring[at + 2] = (byte) length;
    starts[slot] = end;
    end += HEADER + length;
  }

  Written get(int slot) {
    int at = starts[slot] & (BYTES - 1);
    int length = (ring[at + 1] & 0xff) << Byte.SIZE | (ring[at + 2] & 0xff);
    if (end - starts[slot] > BYTES || length == 0) {
      return Written.UNKNOWN;
    }
    String packed = Key.of(ring, at + HEADER, length).latin1();
    int keyEnd = 1 + packed.charAt(0);
    return new Written(
        new Key(packed.substring(1, keyEnd)),
        new Fields(packed.substring(keyEnd), List.of(), ring[at] == 1));
  }
}
