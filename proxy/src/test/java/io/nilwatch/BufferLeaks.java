package io.nilwatch;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.ByteBufUtil;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Fails a test class that leaked a buffer. Netty by itself would only log it. */
public final class BufferLeaks implements AfterAllCallback {
  private static final ConcurrentLinkedQueue<String> LEAKS = new ConcurrentLinkedQueue<>();

  static {
    ByteBufUtil.setLeakListener((type, records) -> LEAKS.add(records));
  }

  /** Netty reports a collected buffer when the next one is allocated. */
  static List<String> drain() {
    System.gc();
    ByteBufAllocator.DEFAULT.buffer().release();
    List<String> found = new ArrayList<>();
    while (!LEAKS.isEmpty()) {
      found.add(LEAKS.remove());
    }
    return found;
  }

  @Override
  public void afterAll(ExtensionContext context) {
    assertThat(drain()).as("leaked buffers").isEmpty();
  }
}
