package io.nilwatch;

import static org.awaitility.Awaitility.await;

import io.netty.buffer.ByteBufAllocator;
import org.junit.jupiter.api.Test;

class BufferLeaksTest {
  @Test
  void aBufferThatIsNeverReleasedIsCaught() {
    ByteBufAllocator.DEFAULT.buffer().touch("leaked on purpose");
    await().until(() -> BufferLeaks.drain().toString().contains("leaked on purpose"));
  }
}
