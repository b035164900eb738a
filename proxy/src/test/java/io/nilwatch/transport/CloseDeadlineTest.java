package io.nilwatch.transport;

import static io.nilwatch.Rig.patiently;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelOption;
import io.nilwatch.time.Scheduler;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A close with replies unread, on real sockets and a clock that moves when told to. */
class CloseDeadlineTest {
  private static final int PIECE = 16 * 1024;

  private final List<Throwable> bugs = new CopyOnWriteArrayList<>();
  private final Clock clock = new Clock();
  @AutoClose private final Loop loop = new Loop("test", bugs::add);
  @AutoClose private Socket reader;
  private Channel channel;

  @AfterEach
  void nothingFailed() {
    assertThat(bugs).isEmpty();
  }

  /** Two pieces fit into the sending socket, so only the half-close is left waiting. */
  @ParameterizedTest
  @ValueSource(ints = {2, 256})
  void aPeerThatNeverReadsIsLetGo(int pieces) throws Exception {
    closeAfter(pieces);
    pass(29);
    assertThat(channel.isOpen()).isTrue();
    patiently().until(() -> pass(10) && !channel.isOpen());
  }

  @Test
  void aSlowReaderGetsEverything() throws Exception {
    closeAfter(256);
    for (int i = 0; i < 4; i++) {
      pass(20);
      assertThat(reader.getInputStream().readNBytes(64 * PIECE).length).isEqualTo(64 * PIECE);
    }
    assertThat(reader.getInputStream().read()).isEqualTo(-1);
  }

  private void closeAfter(int pieces) throws IOException, InterruptedException {
    try (ServerSocket listener = new ServerSocket()) {
      listener.setReceiveBufferSize(4096);
      listener.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
      channel =
          Transport.client(loop.thread(), listener.getLocalSocketAddress())
              .option(ChannelOption.SO_SNDBUF, 4 * PIECE)
              .handler(new EarlyInput())
              .connect()
              .sync()
              .channel();
      reader = listener.accept();
    }
    onLoop(
        () -> {
          NettySocket peer = new Lingering();
          peer.takeOver();
          for (int i = 0; i < pieces; i++) {
            peer.write(Unpooled.wrappedBuffer(new byte[PIECE]), 0, PIECE);
          }
          peer.close();
        });
  }

  private boolean pass(int seconds) {
    for (int i = 0; i < seconds; i++) {
      onLoop(clock::tick);
    }
    return true;
  }

  private void onLoop(Runnable task) {
    CompletableFuture.runAsync(task, loop.thread()).join();
  }

  private final class Lingering extends NettySocket {
    Lingering() {
      super(CloseDeadlineTest.this.channel, loop, clock);
    }

    @Override
    protected void onBytes(ByteBuf bytes, long now) {}

    @Override
    protected void onFault(Throwable fault) {
      bugs.add(fault);
    }

    @Override
    protected void closeDrained() {
      LingeringClose.start(channel, clock);
    }
  }

  /** Runs each task at the next second. */
  private static final class Clock implements Scheduler {
    private final List<Runnable> tasks = new ArrayList<>();
    private long now;

    void tick() {
      now += TimeUnit.SECONDS.toNanos(1);
      List<Runnable> due = List.copyOf(tasks);
      tasks.clear();
      due.forEach(Runnable::run);
    }

    @Override
    public long now() {
      return now;
    }

    @Override
    public Future<?> schedule(Runnable task, long delayNanos) {
      tasks.add(task);
      return completedFuture(null);
    }

    @Override
    public void afterPass(Runnable task) {
      tasks.add(task);
    }
  }
}
