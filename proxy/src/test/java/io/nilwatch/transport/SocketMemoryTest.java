package io.nilwatch.transport;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.channel.ChannelException;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.epoll.EpollSocketChannelConfig;
import io.netty.channel.unix.Socket;
import java.io.IOException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

/** Receive buffers come out the same whatever net.core.rmem_max is, from its usual value up. */
@EnabledOnOs(OS.LINUX)
class SocketMemoryTest {
  private static final int USUAL_RMEM_MAX = 212_992;
  private static final int SOL_SOCKET = 1;
  private static final int SO_RCVBUFFORCE = 33;

  private final EpollSocketChannel channel = new EpollSocketChannel();
  private final EpollSocketChannelConfig config = channel.config();

  @BeforeAll
  static void loadTheNativeLibrary() {
    Epoll.ensureAvailability();
  }

  @AfterEach
  void close() throws IOException {
    channel.fd().close();
  }

  @Test
  void noMoreIsAskedThanTheUsualKernelGives() {
    config.setReceiveBufferSize(32 * 1024);
    SocketMemory.fixReceiveBuffer(channel, SocketMemory.RECEIVE_BYTES);
    assertThat(config.getReceiveBufferSize()).isEqualTo(2 * USUAL_RMEM_MAX);
  }

  @Test
  void aSmallBufferKeepsItsSize() {
    int size = config.getReceiveBufferSize();
    SocketMemory.fixReceiveBuffer(channel, 0);
    assertThat(config.getReceiveBufferSize()).isEqualTo(size);
  }

  /** Only the kernel's own tuning, or an administrator, makes a buffer larger than rmem_max. */
  @Test
  void aBufferPastWhatMayBeAskedForIsNotShrunk() throws IOException {
    int grown = 256 << 20;
    try {
      ((Socket) channel.fd()).setIntOpt(SOL_SOCKET, SO_RCVBUFFORCE, grown / 2);
    } catch (IOException | ChannelException refused) {
      Assumptions.abort("needs CAP_NET_ADMIN");
    }
    SocketMemory.fixReceiveBuffer(channel, SocketMemory.RECEIVE_BYTES);
    assertThat(config.getReceiveBufferSize()).isEqualTo(grown);
  }
}
