package io.nilwatch.command;

import io.netty.buffer.ByteBuf;
import io.nilwatch.resp.Canonical;
import java.util.List;

/** Keeps the first few fields of a hash command behind its key, in the request's reused arrays. */
public final class KeptFields {
  private KeptFields() {}

  /** From the whole command at this offset. The request must not be in a queue yet. */
  public static void keep(Request request, ByteBuf in, int offset) {
    Arguments kept = request.arguments;
    int end = in.writerIndex();
    long array = Canonical.header(in, offset, end, '*');
    if (array == Canonical.NONE || kept.count() != 1 || kept.sizeInBytes() >= Request.SMALL_BYTES) {
      return;
    }
    KeyPart part = request.command().part();
    int count = request.argumentCount();
    long bulk = Canonical.header(in, Canonical.next(array), end, '$');
    int room = Fields.MAX_BYTES;
    for (int index = 1; index < count; index++) {
      bulk = Canonical.bulkAfter(in, bulk, end);
      if (part.isField(index, count)) {
        room -= 1 + Canonical.number(bulk);
        if (bulk == Canonical.NONE || room < 0 || kept.count() > Fields.MAX_COUNT) {
          return;
        }
        kept.add(index, in, Canonical.next(bulk), Canonical.number(bulk));
      }
    }
    request.allFields = true;
  }

  public static Fields of(Request request) {
    if (!areAny(request)) {
      return Fields.UNKNOWN;
    }
    Arguments kept = request.arguments;
    byte[] packed = new byte[kept.sizeInBytes() + kept.count()];
    return new Fields(
        Key.of(packed, 0, kept.pack(1, packed, 0)).latin1(), List.of(), request.allFields);
  }

  public static boolean areAll(Request request) {
    return request.allFields;
  }

  /** Packs the key and its fields as {@link Fields} does, if any were kept, and gives the end. */
  public static int packWithKey(Request request, byte[] to, int at) {
    return areAny(request) ? request.arguments.pack(0, to, at) : at;
  }

  private static boolean areAny(Request request) {
    return request.command().hasHashFields() && request.arguments.count() > 1;
  }
}
