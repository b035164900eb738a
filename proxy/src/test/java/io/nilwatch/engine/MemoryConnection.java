package io.nilwatch.engine;

import static io.nilwatch.command.Requests.bytes;

import io.netty.buffer.ByteBuf;
import io.nilwatch.kit.RawClient;
import io.nilwatch.note.Notes;
import io.nilwatch.note.Opening;
import io.nilwatch.session.Session;
import java.lang.reflect.Field;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;

/**
 * One client of a {@link MemoryProxy}. A test plays the server with {@link #receive}, or leaves
 * that to the model with {@link #call}.
 */
public final class MemoryConnection {
  public final Socket toClient = new Socket();
  public final Socket toServer = new Socket();
  public final ConnectionEngine engine;
  private String note = "";
  final Function<List<String>, String> redis;
  private final MemoryProxy proxy;

  MemoryConnection(
      MemoryProxy proxy, BiFunction<RelayedSocket, RelayedSocket, ConnectionEngine> connect) {
    this.proxy = proxy;
    redis = proxy.server.get();
    engine = connect.apply(toClient, toServer);
    engine.start();
  }

  /** Sends the probe. */
  public MemoryConnection withAgent() {
    engine.onClientBytes(bytes(Opening.PROBE), proxy.now());
    toClient.take();
    return this;
  }

  /** Puts a note, in the words of {@link Notes}, before each command from now on; or none. */
  public MemoryConnection as(String words) {
    note = words.isEmpty() ? "" : Notes.encode(words);
    return this;
  }

  /** Commands as typed, with ", " between them, in one read. */
  public void send(String commands) {
    StringBuilder encoded = new StringBuilder();
    for (String command : commands.split(", ", -1)) {
      encoded.append(note);
      encoded.append(command.isEmpty() ? "\r\n" : RawClient.encode(command.split(" ")));
    }
    engine.onClientBytes(bytes(encoded.toString()), proxy.now());
  }

  public void receive(String replies) {
    engine.onServerBytes(bytes(replies), proxy.now());
  }

  /** A bar stands for CRLF, and the last one may be left out. */
  public void exchange(String commands, String replies) {
    send(commands);
    receive(replies.endsWith("\n") ? replies : (replies + "|").replace("|", "\r\n"));
  }

  /** All that the client has been sent since the last call, once the server has nothing to do. */
  public String call(String commands) {
    send(commands);
    proxy.serve();
    return toClient.take();
  }

  /** What the client is sent for the EXEC. */
  public String transaction(String commands) {
    call("MULTI, " + commands);
    return call("EXEC");
  }

  public Session session() {
    try {
      Field session = ConnectionEngine.class.getDeclaredField("session");
      session.setAccessible(true);
      return (Session) session.get(engine);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException(e);
    }
  }

  /** Tells the engine what its sockets would. */
  void flush() {
    if (toClient.unsent && !toClient.stalled) {
      toClient.unsent = false;
      engine.onRepliesSent();
    }
    if (toClient.closing && !toClient.unsent && !toClient.closed) {
      toClient.closed = true;
      engine.onClientClosed();
    }
  }

  /** Keeps what it is written. */
  public static final class Socket implements RelayedSocket {
    public final StringBuilder written = new StringBuilder();

    /** While set, what is written does not get as far as the kernel. */
    public boolean stalled;

    /** While set, it is not writable until all that it was written has been taken. */
    public boolean full;

    /** While set, it takes each write at once and tells this, as when a pass's stage is full. */
    public Runnable onSentAtOnce;

    public boolean reading;
    public boolean outputEnded;
    public boolean closed;
    private final byte[] piece = new byte[4096];
    private boolean closing;
    private boolean unsent;

    public String take() {
      String all = written.toString();
      written.setLength(0);
      return all;
    }

    @Override
    public void write(ByteBuf bytes, int from, int length) {
      if (length > 0 && !closing && !outputEnded) {
        // In pieces, since the leak detector records each read and a copy would allocate.
        for (int at = 0; at < length; at += piece.length) {
          int size = Math.min(piece.length, length - at);
          bytes.getBytes(from + at, piece, 0, size);
          for (int i = 0; i < size; i++) {
            written.append((char) (piece[i] & 0xff));
          }
        }
        unsent = onSentAtOnce == null;
        if (!unsent) {
          onSentAtOnce.run();
        }
      }
    }

    @Override
    public boolean keepsUp() {
      return !stalled;
    }

    @Override
    public boolean isWritable() {
      return bytesBeforeWritable() == 0;
    }

    @Override
    public long bytesBeforeWritable() {
      return full ? written.length() : 0;
    }

    @Override
    public void setReading(boolean wanted) {
      reading = wanted;
    }

    @Override
    public void setPaused(boolean paused) {
      stalled = paused;
    }

    @Override
    public void endOutput() {
      outputEnded = true;
    }

    @Override
    public void close() {
      closing = true;
    }
  }
}
