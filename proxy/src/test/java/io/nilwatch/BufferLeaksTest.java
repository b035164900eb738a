package io.nilwatch;

import io.netty.buffer.ByteBufAllocator;
import org.junit.jupiter.api.Test;

class BufferLeaksTest {
  @Test
  void aBufferThatIsNeverReleasedIsCaught() {
    ByteBufAllocator.DEFAULT.buffer().touch("leaked on purpose");
    Rig.patiently().until(() -> BufferLeaks.drain().toString().contains("leaked on purpose"));
  }
}
