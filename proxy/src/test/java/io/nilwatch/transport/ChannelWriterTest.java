package io.nilwatch.transport;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class ChannelWriterTest {
  @AutoClose private final Loop loop = new Loop("test", Throwable::printStackTrace);

  /** Each takes some 240 bytes of heap, and hundreds of subscribers can stall at once. */
  @Test
  void fewShortWritesFillAQueue() throws Exception {
    try (ServerSocket listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      Channel channel =
          Transport.client(loop.thread(), listener.getLocalSocketAddress())
              .handler(new EarlyInput())
              .connect()
              .sync()
              .channel();
      Callable<Integer> fill =
          () -> {
            ChannelWriter writer = new ChannelWriter(channel, loop.buffers, fault -> {}, () -> {});
            writer.setPaused(true);
            int writes = 0;
            for (; channel.isWritable(); writes++) {
              writer.write(Unpooled.wrappedBuffer(new byte[1]), 0, 1);
              writer.sendStaged();
            }
            return writes;
          };
      assertThat(loop.thread().submit(fill).get()).isEqualTo(64);
    }
  }
}
