package io.nilwatch.fleet;

import io.netty.buffer.ByteBuf;
import io.nilwatch.turn.TurnChannel;
import io.nilwatch.turn.TurnMessage;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeUnit;

/** The bytes of the messages about turns. */
final class TurnCodec {
  private static final int ENTER = 0;
  private static final int LEAVE = 1;
  private static final int PAUSE = 2;

  /** No length of time that is heard counts for more. */
  private static final long LONGEST = TimeUnit.MINUTES.toNanos(1);

  private TurnCodec() {}

  static void write(List<TurnMessage> messages, ByteBuf out) {
    out.writeShort(messages.size());
    for (TurnMessage message : messages) {
      if (message instanceof TurnMessage.Enter enter) {
        out.writeByte(ENTER).writeLong(enter.ticket()).writeByte(enter.keys().size());
        enter.keys().forEach(out::writeLong);
        out.writeLong(enter.longestWait()).writeLong(enter.holdLimit()).writeLong(enter.hotFor());
      } else if (message instanceof TurnMessage.Leave leave) {
        out.writeByte(LEAVE).writeLong(leave.ticket());
        out.writeByte(leave.ending().code).writeShort(leave.changed());
      } else if (message instanceof TurnMessage.Pause pause) {
        out.writeByte(PAUSE).writeLong(pause.key()).writeLong(pause.length());
      }
    }
  }

  /**
   * Reads a batch.
   *
   * @throws IndexOutOfBoundsException if it is malformed
   */
  static List<TurnMessage> read(ByteBuf in) {
    List<TurnMessage> messages = new ArrayList<>();
    for (int left = Objects.checkIndex(in.readUnsignedShort(), TurnChannel.MAX_BATCH + 1);
        left > 0;
        left--) {
      messages.add(
          switch (in.readByte()) {
            case ENTER ->
                new TurnMessage.Enter(
                    in.readLong(), readKeys(in), readLength(in), readLength(in), readLength(in));
            case LEAVE ->
                new TurnMessage.Leave(in.readLong(), readEnding(in), in.readUnsignedShort());
            case PAUSE -> new TurnMessage.Pause(in.readLong(), readLength(in));
            default -> throw new IndexOutOfBoundsException("no such message about turns");
          });
    }
    return messages;
  }

  private static List<Long> readKeys(ByteBuf in) {
    int count = Objects.checkIndex(in.readUnsignedByte(), TurnMessage.MAX_KEYS + 1);
    List<Long> keys = new ArrayList<>(count);
    while (keys.size() < count) {
      keys.add(in.readLong());
    }
    return keys;
  }

  private static long readLength(ByteBuf in) {
    return Math.max(0, Math.min(in.readLong(), LONGEST));
  }

  private static TurnMessage.Ending readEnding(ByteBuf in) {
    byte code = in.readByte();
    for (TurnMessage.Ending ending : TurnMessage.Ending.values()) {
      if (ending.code == code) {
        return ending;
      }
    }
    throw new IndexOutOfBoundsException("no such ending");
  }
}
