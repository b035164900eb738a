package io.nilwatch.agent.hooks;

import io.lettuce.core.protocol.CommandEncoder;
import io.lettuce.core.protocol.CommandWrapper;
import io.lettuce.core.protocol.RedisCommand;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelDuplexHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelPromise;
import io.nilwatch.agent.Faults;
import io.nilwatch.agent.Note;
import io.nilwatch.agent.Probe;
import io.nilwatch.agent.Sender;
import io.nilwatch.agent.Verb;
import io.nilwatch.agent.Window.Cut;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.RejectedExecutionException;

/**
 * The agent's part of one Lettuce socket, inside TLS and below Lettuce's parser. It both sends the
 * probe and removes its reply, so neither can happen without the other.
 */
final class NoteHandler extends ChannelDuplexHandler {
  private final EndpointState endpoint;
  private final Probe probe = new Probe();
  private boolean written;
  private boolean probed;
  private boolean sawMulti;

  /** Whether an EXEC or the like has been written, which leaves nothing of a cut window. */
  private boolean ended;

  NoteHandler(EndpointState endpoint) {
    this.endpoint = endpoint;
  }

  @Override
  @SuppressWarnings("FutureReturnValueIgnored") // It is the promise that was passed in.
  public void write(ChannelHandlerContext context, Object message, ChannelPromise promise) {
    Object noted = message;
    try {
      if (!Faults.stopped()) {
        noted = withNotes(context, message);
      }
    } catch (RuntimeException | Error e) {
      Faults.stop(e);
    }
    context.write(noted, promise);
  }

  private Object withNotes(ChannelHandlerContext context, Object message) {
    if (message instanceof Collection<?> batch) {
      List<Object> noted = new ArrayList<>(batch.size());
      for (Object command : batch) {
        noted.add(withNotes(context, command));
      }
      return noted;
    }
    if (!(message instanceof RedisCommand<?, ?, ?> command)) {
      return message;
    }
    Note note = LettuceHooks.noteOf(command);
    // The EXEC of a MULTI on this socket ends the window too, but only after its own note.
    boolean over = ended || (note.verb() == Verb.END && !sawMulti);
    ended |= note.verb() == Verb.END;
    sawMulti |= note.verb() == Verb.MULTI;
    if (!written) {
      written = true;
      endpoint.connected(alone -> sendLater(context, alone));
      return new Preceded<>(Probe.command(), true, command);
    }
    if (!probe.isAccepted()) {
      return command;
    }
    Cut cut = endpoint.encoder.isIntroduced() || over ? Cut.NO : endpoint.cutFor(note.lease());
    // A cut window may yet end with the first command after the handshake.
    byte[] bytes =
        cut != Cut.NO && note.verb() == Verb.KEYLESS ? null : endpoint.encoder.encode(note, cut);
    return bytes == null ? command : new Preceded<>(bytes, false, command);
  }

  /** Behind the commands that other threads have given to the socket's own. */
  private void sendLater(ChannelHandlerContext context, Note note) {
    try {
      context.executor().execute(() -> sendAlone(context, note));
    } catch (RejectedExecutionException e) {
      // The client has shut down, and the window has gone with its socket.
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // Lettuce finds a failed socket by itself.
  private void sendAlone(ChannelHandlerContext context, Note note) {
    ChannelHandlerContext encoder = context.pipeline().context(CommandEncoder.class);
    Sender sender = note.sender();
    // The next borrower's notes may have gone ahead.
    if (encoder != null && probe.isAccepted() && sender != null && sender.hasLease(note.lease())) {
      byte[] bytes = endpoint.encoder.encodeAlone(note);
      if (bytes != null) {
        encoder.writeAndFlush(Unpooled.wrappedBuffer(bytes));
      }
    }
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    if (probed && !probe.isOver() && message instanceof ByteBuf bytes) {
      while (bytes.isReadable() && probe.removes(bytes.getByte(bytes.readerIndex()))) {
        bytes.skipBytes(1);
      }
      if (!bytes.isReadable()) {
        bytes.release();
        return;
      }
    }
    context.fireChannelRead(message);
    try {
      endpoint.repliesRead();
    } catch (RuntimeException | Error e) {
      Faults.stop(e);
    }
  }

  @Override
  public void channelInactive(ChannelHandlerContext context) {
    giveBack(context);
    context.fireChannelInactive();
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
    if (cause instanceof IOException) {
      giveBack(context);
    }
    context.fireExceptionCaught(cause);
  }

  private void giveBack(ChannelHandlerContext context) {
    byte[] error = probe.closed();
    if (error.length > 0) {
      context.fireChannelRead(Unpooled.wrappedBuffer(error));
    }
  }

  /** Puts bytes in a command's own buffer, so that they are sent if and only if it is. */
  private final class Preceded<K, V, T> extends CommandWrapper<K, V, T> {
    private final byte[] before;
    private final boolean isProbe;

    Preceded(byte[] before, boolean isProbe, RedisCommand<K, V, T> command) {
      super(command);
      this.before = before;
      this.isProbe = isProbe;
    }

    @Override
    public void encode(ByteBuf out) {
      out.writeBytes(before);
      command.encode(out);
      probed |= isProbe;
    }
  }
}
