package io.nilwatch.transport;

import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.IoEvent;
import io.netty.channel.IoHandle;
import io.netty.channel.IoHandler;
import io.netty.channel.IoHandlerContext;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.IoRegistration;
import io.netty.channel.epoll.EpollIoEvent;
import io.netty.channel.epoll.EpollIoHandle;
import io.netty.channel.epoll.EpollIoOps;
import io.netty.channel.unix.FileDescriptor;
import io.netty.channel.unix.Socket;
import io.netty.handler.ssl.SslHandler;
import java.io.IOException;
import java.util.IdentityHashMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Stands between the relay's event loop and its transport, for two savings. Gathered writes go out
 * around each poll, with no task to queue. And a socket that is merely readable is read here: the
 * way through a channel's pipeline costs more than all that the proxy does with a plain command.
 * Every other event, and every read that does not simply give bytes, is left to the channel.
 */
final class Poller {
  private final IdentityHashMap<Object, Inlet> inlets = new IdentityHashMap<>();
  private final Buffers buffers;

  private final Consumer<Throwable> onBug;

  Poller(Buffers buffers, Consumer<Throwable> onBug) {
    this.buffers = buffers;

    this.onBug = onBug;
  }

  IoHandlerFactory around(IoHandlerFactory transport) {
    return executor -> new Passes(transport.newHandler(executor));
  }

  /**
   * From now on the channel's buffers are only lent, and some go to this reader in place of its
   * pipeline, which must do the same with them. Under TLS all take the pipeline.
   */
  void lendTo(Channel channel, NettySocket reader) {
    channel.config().setRecvByteBufAllocator(buffers.lender());
    Inlet inlet = inlets.get(channel.unsafe());
    if (inlet != null && channel.pipeline().get(SslHandler.class) == null) {
      inlet.reader = reader;
    }
  }

  private final class Passes implements IoHandler {
    private final IoHandler transport;

    Passes(IoHandler transport) {
      this.transport = transport;
    }

    @Override
    public int run(IoHandlerContext context) {
      sendGathered();

      int handled = transport.run(context);
      sendGathered();

      return handled;
    }

    /** Anything thrown from here would end the loop. */
    private void sendGathered() {
      while (buffers.hasGathered()) {
        try {
          buffers.sendGathered();
        } catch (Throwable bug) {
          onBug.accept(bug);
        }
      }
    }

    @Override
    public IoRegistration register(IoHandle handle) throws Exception {
      return transport.register(
          handle instanceof EpollIoHandle channel && channel.fd() instanceof Socket socket
              ? new Inlet(channel, socket)
              : handle);
    }

    @Override
    public void initialize() {
      transport.initialize();
    }

    @Override
    public void prepareToDestroy() {
      transport.prepareToDestroy();
    }

    @Override
    public void destroy() {
      transport.destroy();
    }

    @Override
    public void wakeup() {
      transport.wakeup();
    }

    @Override
    public boolean isCompatible(Class<? extends IoHandle> type) {
      return transport.isCompatible(type);
    }
  }

  private final class Inlet implements EpollIoHandle {
    private final EpollIoHandle channel;
    private final Socket socket;
    private @Nullable NettySocket reader;

    Inlet(EpollIoHandle channel, Socket socket) {
      this.channel = channel;
      this.socket = socket;
    }

    @Override
    public void handle(IoRegistration registration, IoEvent event) {
      NettySocket direct = reader;
      ByteBuf bytes =
          direct != null && ((EpollIoEvent) event).ops().equals(EpollIoOps.EPOLLIN) ? read() : null;
      if (direct == null || bytes == null) {
        channel.handle(registration, event);
      } else {
        direct.read(bytes);
      }
    }

    /** One read is enough: the next poll reports whatever is left. */
    private @Nullable ByteBuf read() {
      ByteBuf bytes = buffers.emptyReadBuffer();
      // A closed socket's descriptor may be somebody else's by now.
      if (!socket.isOpen() || !bytes.hasMemoryAddress()) {
        return null;
      }
      int start = bytes.writerIndex();
      try {
        int length = socket.recvAddress(bytes.memoryAddress(), start, bytes.capacity());
        return length > 0 ? bytes.writerIndex(start + length) : null;
      } catch (IOException broken) {
        // To the channel it now looks as if the input had ended, which it treats alike.
        return null;
      }
    }

    @Override
    public FileDescriptor fd() {
      return socket;
    }

    @Override
    public void registered() {
      inlets.put(channel, this);
      channel.registered();
    }

    @Override
    public void unregistered() {
      inlets.remove(channel);
      channel.unregistered();
    }

    @Override
    public void close() throws Exception {
      channel.close();
    }
  }
}
