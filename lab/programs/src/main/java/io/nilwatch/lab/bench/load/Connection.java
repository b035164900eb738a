package io.nilwatch.lab.bench.load;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import org.jspecify.annotations.Nullable;

/** A non-blocking client with one exchange in flight. */
final class Connection {
  private final Replies replies = new Replies();
  private final SocketChannel channel;
  private final SelectionKey key;
  private final Generator generator;
  private @Nullable ByteBuffer unsent;
  private int awaited;
  private Runnable then = () -> {};

  Connection(SocketChannel channel, Selector selector, Generator generator) throws IOException {
    this.channel = channel;
    this.generator = generator;
    channel.setOption(StandardSocketOptions.TCP_NODELAY, true).configureBlocking(false);
    key = channel.register(selector, SelectionKey.OP_READ, this);
  }

  /** Sends the commands, and goes on once each has its reply. */
  void call(Commands commands, Runnable then) {
    expect(commands.count(), then);
    generator.tally().onSent(commands.count());
    write(commands.bytes().rewind());
  }

  void expect(int count, Runnable then) {
    if (awaited > 0) {
      throw new IllegalStateException("An exchange is still in flight");
    }
    this.awaited = count;
    this.then = then;
    generator.onExchangeBegun();
  }

  Replies replies() {
    return replies;
  }

  void onReady(ByteBuffer in) {
    if (unsent != null && key.isWritable()) {
      write(unsent);
    }
    if (key.isReadable()) {
      read(in);
    }
  }

  private void write(ByteBuffer bytes) {
    try {
      channel.write(bytes);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    // Commands are shared between connections, so a remainder needs a position of its own.
    unsent = bytes.hasRemaining() ? bytes.slice() : null;
    key.interestOps(SelectionKey.OP_READ | (unsent == null ? 0 : SelectionKey.OP_WRITE));
  }

  private void read(ByteBuffer in) {
    try {
      if (channel.read(in.clear()) < 0) {
        throw new IllegalStateException("A connection was closed under load");
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    in.flip();
    while (replies.next(in)) {
      if (awaited == 0) {
        throw new IllegalStateException("A reply came that nothing had asked for");
      }
      if (--awaited == 0) {
        generator.onExchangeEnded();
        then.run();
      }
    }
  }
}
