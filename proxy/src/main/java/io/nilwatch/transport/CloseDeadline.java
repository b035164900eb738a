package io.nilwatch.transport;

import io.netty.channel.Channel;
import io.netty.channel.epoll.EpollSocketChannel;
import io.nilwatch.time.Scheduler;
import java.util.concurrent.TimeUnit;

/** Ends a close that waits for the other end to read, once that has taken nothing for too long. */
@SuppressWarnings("FutureReturnValueIgnored")
final class CloseDeadline {
  private static final long PATIENCE = TimeUnit.SECONDS.toNanos(30);
  private static final long CHECK_MILLIS = 1000;

  private final Channel channel;
  private final Scheduler scheduler;
  private long room;
  private long progressAt;

  private CloseDeadline(Channel channel, Scheduler scheduler) {
    this.channel = channel;
    this.scheduler = scheduler;
  }

  static void start(Channel channel, Scheduler scheduler) {
    CloseDeadline deadline = new CloseDeadline(channel, scheduler);
    deadline.progressAt = scheduler.now();
    deadline.check();
  }

  private void check() {
    if (!channel.isOpen()) {
      return;
    }
    long now = scheduler.now();
    long roomNow = channel.bytesBeforeUnwritable() - channel.bytesBeforeWritable();
    if (roomNow != room || hasKernelJustSent()) {
      room = roomNow;
      progressAt = now;
    }
    if (now - progressAt < PATIENCE) {
      scheduler.schedule(this::check, TimeUnit.MILLISECONDS.toNanos(CHECK_MILLIS));
    } else {
      Transport.reset(channel);
    }
  }

  /** The socket's own buffer holds megabytes, so the queue can stand still behind a slow reader. */
  private boolean hasKernelJustSent() {
    return channel instanceof EpollSocketChannel tcp
        && tcp.tcpInfo().lastDataSent() <= CHECK_MILLIS;
  }
}
