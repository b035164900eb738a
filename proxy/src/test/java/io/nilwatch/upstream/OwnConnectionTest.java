package io.nilwatch.upstream;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.AbstractByteBufAllocator;
import io.netty.buffer.ByteBuf;
import io.netty.channel.embedded.EmbeddedChannel;
import io.nilwatch.resp.Batch;
import io.nilwatch.resp.Reply;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class OwnConnectionTest {
  private static final class NoMemory extends AbstractByteBufAllocator {
    @Override
    protected ByteBuf newHeapBuffer(int initialCapacity, int maxCapacity) {
      throw new OutOfMemoryError();
    }

    @Override
    protected ByteBuf newDirectBuffer(int initialCapacity, int maxCapacity) {
      throw new OutOfMemoryError();
    }

    @Override
    public boolean isDirectBufferPooled() {
      return false;
    }
  }

  @Test
  void aBatchThatCannotBeSentEndsTheConnectionBeforeRepliesFallOutOfStep() {
    EmbeddedChannel channel = new EmbeddedChannel();
    OwnConnection connection = new OwnConnection(channel);
    channel.config().setAllocator(new NoMemory());

    CompletableFuture<List<Reply>> replies = connection.send(Batch.of("PING"));
    channel.runPendingTasks();

    assertThat(connection.isOpen()).isFalse();
    assertThat(replies).isCompletedWithValue(List.of(OwnConnection.LOST));
  }
}
