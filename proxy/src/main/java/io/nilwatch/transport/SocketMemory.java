package io.nilwatch.transport;

import io.netty.channel.Channel;
import io.netty.channel.ChannelException;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.socket.SocketChannel;
import io.netty.channel.unix.Socket;
import io.netty.channel.unix.UnixChannel;
import io.nilwatch.time.Scheduler;
import io.nilwatch.time.TaskTimer;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/**
 * Bounds what relayed connections leave waiting in the kernel, which a container's limit counts.
 * Linux is asked about those that have carried some bytes since they were last found empty. Past
 * the limit the longest stalled are closed.
 *
 * <p>A receive buffer is never made smaller, because the kernel would drop what is on its way.
 */
@SuppressWarnings("FutureReturnValueIgnored")
final class SocketMemory {
  /**
   * The most that is asked for a receive buffer. Linux cuts a request to net.core.rmem_max, which
   * is usually this, and then doubles it. Left alone, it lets a buffer grow to many megabytes.
   */
  static final int RECEIVE_BYTES = 212_992;

  /** A read this long shows that a buffer is about to grow. */
  private static final int LARGE_READ = 48 * 1024;

  private static final long WIDE_UNSENT_BYTES = 1024 * 1024;
  private static final long LIMIT_PER_WIDE = 16 * 1024 * 1024;

  /** Past one for so much of the limit, a receive buffer is fixed at the size that it has. */
  private static final long LIMIT_PER_FIXED = 2 * 1024 * 1024;

  /** Bytes in flight do not count, so this costs a long link nothing. */
  static final long UNSENT_BYTES = 64 * 1024;

  /** A socket is looked at once it has read this much. */
  static final int UNMEASURED_BYTES = 8 * 1024;

  private static final long PERIOD = TimeUnit.MILLISECONDS.toNanos(100);
  private static final int MOST_AT_ONCE = 2048;

  // Linux's SO_MEMINFO, and where its answer has each figure.
  private static final int SOL_SOCKET = 1;
  private static final int SO_MEMINFO = 55;
  private static final int RECEIVED = 0;
  private static final int SENDING = 8;
  private static final int UNACKNOWLEDGED = 20;

  // Linux's SO_BUF_LOCK, and its flag for the receive buffer.
  private static final int SO_BUF_LOCK = 72;
  private static final int RECEIVE_LOCK = 2;

  /** The bytes that one socket reads, on their way out of the other. */
  static final class Direction {
    private final NettySocket from;
    private final NettySocket to;
    private boolean listed;
    private boolean sized;
    private long held;
    private long movedAt;

    Direction(NettySocket from, NettySocket to) {
      this.from = from;
      this.to = to;
    }
  }

  private final ByteBuffer answer = ByteBuffer.allocateDirect(24).order(ByteOrder.nativeOrder());
  private final ArrayDeque<Direction> listed = new ArrayDeque<>();
  private final TaskTimer timer;
  private final long limit;
  private long held;
  private long wide;
  private long fixed;

  SocketMemory(Scheduler scheduler, long limit) {
    timer = new TaskTimer(scheduler::schedule, this::measure);
    this.limit = limit;
  }

  void onCarried(Direction direction, int bytes, long now) {
    direction.movedAt = now;
    if (!direction.sized && (bytes >= LARGE_READ || held > limit / 4)) {
      direction.sized = true;
      size(direction.from.channel, direction.to.channel);
    }
    if (!direction.listed) {
      direction.listed = true;
      listed.addLast(direction);
      timer.start(PERIOD);
    }
  }

  /** Fixed buffers cost large values a fifth of their speed, so the first few go without. */
  private void size(Channel from, Channel to) {
    if (!from.isOpen() || !to.isOpen()) {
      return;
    }
    if (wide < limit / LIMIT_PER_WIDE && held <= limit / 4) {
      wide++;
      from.closeFuture().addListener(closed -> wide--);
      if (to instanceof EpollSocketChannel tcp) {
        tcp.config().setTcpNotSentLowAt(WIDE_UNSENT_BYTES);
      }
    } else if (from instanceof SocketChannel tcp) {
      int least = fixed++ < limit / LIMIT_PER_FIXED ? RECEIVE_BYTES : 0;
      from.closeFuture().addListener(closed -> fixed--);
      fixReceiveBuffer(tcp, least);
    }
  }

  /** Stops a buffer from growing. Asking for a size that the kernel cuts would shrink it. */
  static void fixReceiveBuffer(SocketChannel tcp, int least) {
    int size = tcp.config().getReceiveBufferSize();
    // The JDK undoes Linux's doubling, and Netty's own transport does not.
    int asked = Math.max(least, tcp instanceof EpollSocketChannel ? (size + 1) / 2 : size);
    if (asked <= RECEIVE_BYTES) {
      tcp.config().setReceiveBufferSize(asked);
    } else if (tcp instanceof UnixChannel unix && unix.fd() instanceof Socket socket) {
      try {
        socket.setIntOpt(SOL_SOCKET, SO_BUF_LOCK, RECEIVE_LOCK);
      } catch (IOException | ChannelException beforeLinux514) {
        // It may grow on, and what waits in it still counts against the limit.
      }
    }
  }

  private void measure() {
    for (int i = Math.min(listed.size(), MOST_AT_ONCE); i > 0; i--) {
      Direction direction = listed.removeFirst();
      long bytes = waitingIn(direction);
      held += bytes - direction.held;
      direction.held = bytes;
      direction.listed = bytes > 0 || isStopped(direction.from.channel);
      if (direction.listed) {
        listed.addLast(direction);
      }
    }
    if (held > limit) {
      closeLongestStalled();
    }
    if (!listed.isEmpty()) {
      timer.start(PERIOD);
    }
  }

  private static boolean isStopped(Channel channel) {
    return channel.isOpen() && !channel.config().isAutoRead();
  }

  /** What a socket that is being read has received is about to move on. */
  private long waitingIn(Direction direction) {
    long in =
        isStopped(direction.from.channel) && ask(direction.from.channel)
            ? answer.getInt(RECEIVED)
            : 0;
    long out =
        ask(direction.to.channel)
            ? Math.max(answer.getInt(SENDING), answer.getInt(UNACKNOWLEDGED))
            : 0;
    return in + out;
  }

  /** False where the system does not tell, which leaves only each socket's own bounds. */
  private boolean ask(Channel channel) {
    if (!(channel instanceof UnixChannel unix
        && unix.fd() instanceof Socket socket
        && socket.isOpen())) {
      return false;
    }
    try {
      socket.getRawOpt(SOL_SOCKET, SO_MEMINFO, answer.clear());
      return true;
    } catch (IOException | ChannelException unsupported) {
      return false;
    }
  }

  private void closeLongestStalled() {
    List<Direction> holders = new ArrayList<>(listed);
    holders.removeIf(direction -> direction.held == 0);
    // Those within an equal share fit the limit together, so closing one would gain nothing.
    long share = limit / holders.size();
    holders.removeIf(direction -> direction.held <= share);
    holders.sort((one, other) -> Long.signum(one.movedAt - other.movedAt));
    for (int i = 0; i < holders.size() && held > limit; i++) {
      Direction direction = holders.get(i);
      held -= direction.held;
      direction.held = 0;
      direction.to.onFault(new OutOfMemoryError());
      Transport.reset(direction.from.channel);
      Transport.reset(direction.to.channel);
    }
  }
}
