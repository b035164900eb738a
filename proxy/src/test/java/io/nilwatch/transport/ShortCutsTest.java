package io.nilwatch.transport;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPromise;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Each short cut falls back silently, so a new Netty or JDK could turn it off unnoticed. */
class ShortCutsTest {
  private final List<Throwable> bugs = new CopyOnWriteArrayList<>();
  private final List<String> throughPipeline = new CopyOnWriteArrayList<>();
  private final List<ByteBuf> readInto = new CopyOnWriteArrayList<>();
  @AutoClose private final Loop loop = new Loop("test", bugs::add);
  @AutoClose private Socket remote;
  private Channel channel;
  private NettySocket peer;

  @BeforeEach
  void connect() throws Exception {
    assumeTrue(System.getProperty("os.name").equals("Linux"));
    try (ServerSocket listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      channel =
          Transport.client(loop.thread(), listener.getLocalSocketAddress())
              .handler(new EarlyInput())
              .connect()
              .sync()
              .channel();
      remote = listener.accept();
    }
    loop.thread()
        .submit(
            () -> {
              channel.pipeline().addFirst(new PipelineObserver());
              peer = new Echo();
              peer.takeOver();
              peer.setReading(true);
            })
        .sync();
  }

  @AfterEach
  void nothingFailed() {
    assertThat(bugs).isEmpty();
  }

  private void echo() throws IOException {
    remote.getOutputStream().write(7);
    assertThat(remote.getInputStream().read()).isEqualTo(7);
  }

  @Test
  void aReadTakesNoBufferOfItsOwn() throws IOException {
    echo();
    assertThat(readInto).singleElement().isSameAs(loop.buffers.emptyReadBuffer());
  }

  @Test
  void aReadBypassesThePipeline() throws IOException {
    echo();
    assertThat(throughPipeline).doesNotContain("read");
  }

  @Test
  void aWriteGoesStraightToTheSocket() throws IOException {
    echo();
    assertThat(throughPipeline).doesNotContain("write");
  }

  @Test
  void shortWritesWaitForTheEndOfThePass() throws Exception {
    Callable<Integer> writeAndLook =
        () -> {
          peer.write(Unpooled.wrappedBuffer(new byte[] {7}), 0, 1);
          return remote.getInputStream().available();
        };
    assertThat(loop.thread().submit(writeAndLook).get()).isZero();
    assertThat(remote.getInputStream().read()).isEqualTo(7);
  }

  private final class Echo extends NettySocket {
    Echo() {
      super(ShortCutsTest.this.channel, loop);
    }

    @Override
    protected void onBytes(ByteBuf bytes, long now) {
      readInto.add(bytes);
      write(bytes, bytes.readerIndex(), bytes.readableBytes());
    }

    @Override
    protected void onFault(Throwable fault) {
      bugs.add(fault);
    }
  }

  private final class PipelineObserver extends ChannelDuplexHandler {
    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
      throughPipeline.add("read");
      context.fireChannelRead(message);
    }

    @Override
    public void write(ChannelHandlerContext context, Object message, ChannelPromise promise) {
      throughPipeline.add("write");
      context.write(message, promise);
    }
  }
}
