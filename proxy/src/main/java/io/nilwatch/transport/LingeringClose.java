package io.nilwatch.transport;

import io.netty.channel.Channel;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.epoll.EpollTcpInfo;
import io.netty.channel.socket.DuplexChannel;
import io.netty.handler.ssl.SslHandler;
import io.nilwatch.time.Scheduler;
import java.util.concurrent.TimeUnit;

/**
 * Closes a client's connection so that it can read its last replies. After a full close its next
 * write would draw a reset, which discards them, and many clients then send their commands again.
 * So the socket is half-closed, and input is thrown away until the client closes too.
 *
 * <p>An idle client never will, so the wait also ends a while after the half-close has reached it,
 * and sooner if it has had that while for its last reply already.
 */
@SuppressWarnings("FutureReturnValueIgnored")
public final class LingeringClose {
  private static final long TIME_TO_READ = TimeUnit.SECONDS.toNanos(3);
  private static final long TIME_TO_CLOSE = TimeUnit.MILLISECONDS.toNanos(500);
  private static final long CHECK = TimeUnit.MILLISECONDS.toNanos(100);

  /** Linux's number for the state in which the other end has not yet acknowledged the close. */
  private static final int TCP_FIN_WAIT1 = 4;

  private final DuplexChannel client;
  private final Scheduler scheduler;
  private long deliveredAt;

  private LingeringClose(DuplexChannel client, Scheduler scheduler) {
    this.client = client;
    this.scheduler = scheduler;
    this.deliveredAt = scheduler.now();
  }

  /** The channel must have nothing queued, and must be reading. */
  public static void start(Channel client, Scheduler scheduler) {
    LingeringClose close = new LingeringClose((DuplexChannel) client, scheduler);
    SslHandler tls = client.pipeline().get(SslHandler.class);
    (tls == null ? client.newSucceededFuture() : tls.closeOutbound())
        .addListener(told -> close.client.shutdownOutput().addListener(ended -> close.await()));
  }

  private void await() {
    if (!client.isActive() || client.isInputShutdown()) {
      client.close();
    } else {
      scheduler.schedule(this::check, CHECK);
    }
  }

  private void check() {
    long now = scheduler.now();
    long sinceLastReply = 0;
    if (client.isActive() && client instanceof EpollSocketChannel tcp) {
      EpollTcpInfo info = tcp.tcpInfo();
      deliveredAt = info.state() == TCP_FIN_WAIT1 ? now : deliveredAt;
      sinceLastReply = TimeUnit.MILLISECONDS.toNanos(info.lastDataSent());
    }
    if (now - deliveredAt < (sinceLastReply < TIME_TO_READ ? TIME_TO_READ : TIME_TO_CLOSE)) {
      await();
    } else {
      client.close();
    }
  }
}
