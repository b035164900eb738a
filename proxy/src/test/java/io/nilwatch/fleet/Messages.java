package io.nilwatch.fleet;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;

/**
 * For the fuzzer: no bytes make the decoder throw, and what it reads can be written and read again.
 */
public final class Messages {
  /** The version, three empty texts, the time and the round, so that most inputs reach a body. */
  private static final int HEADING_BYTES = 2 + 3 * 2 + 2 * Long.BYTES;

  private Messages() {}

  public static void fuzzerTestOneInput(byte[] data) {
    check(data);
    ByteBuffer behindHeading = ByteBuffer.allocate(HEADING_BYTES + data.length);
    check(
        behindHeading
            .putShort((short) MessageCodec.VERSION)
            .position(HEADING_BYTES)
            .put(data)
            .array());
  }

  private static void check(byte[] bytes) {
    Message message = MessageCodec.decode(ByteBuffer.wrap(bytes));
    if (message == null || message.body() instanceof Message.Unreadable) {
      return;
    }
    assertThat(MessageCodec.decode(ByteBuffer.wrap(MessageCodec.encode(message))))
        .isEqualTo(message);
    if (message.body() instanceof Message.AskWriters ask) {
      ask.questions().forEach(question -> new SharedClock().toLocal(question.times()));
    }
  }
}
