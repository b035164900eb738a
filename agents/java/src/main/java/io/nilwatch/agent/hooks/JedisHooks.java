package io.nilwatch.agent.hooks;

import io.nilwatch.agent.Faults;
import io.nilwatch.agent.Fields;
import io.nilwatch.agent.KeyShapes;
import io.nilwatch.agent.Note;
import io.nilwatch.agent.NoteEncoder;
import io.nilwatch.agent.Probe;
import io.nilwatch.agent.Sender;
import io.nilwatch.agent.Traces;
import io.nilwatch.agent.Verb;
import io.nilwatch.agent.Window;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.invoke.VarHandle;
import java.net.Socket;
import java.util.Iterator;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.Connection;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.args.Rawable;
import redis.clients.jedis.util.RedisInputStream;

/** The hook in Jedis, and its state for one connection. */
public final class JedisHooks {
  private static final VarHandle STATE = Fields.of(Connection.class, Fields.STATE);
  private static final VarHandle SOCKET = Fields.of(Connection.class, "socket");
  private static final VarHandle OUTPUT = Fields.of(Connection.class, "outputStream");
  private static final VarHandle INPUT = Fields.of(Connection.class, "inputStream");
  private static final Traces TRACES = new Traces(JedisHooks.class.getClassLoader());

  private final Sender sender = new Sender(TRACES);
  private final NoteEncoder encoder = new NoteEncoder();
  private Window window = new Window();
  private Probe probe = new Probe();
  private @Nullable OutputStream probed;

  private JedisHooks() {
    sender.sendsOn(this::sendAlone);
  }

  public static void lent(Object pooled) {
    senderOf(pooled).lent();
  }

  public static void returned(Object pooled) {
    senderOf(pooled).returned();
  }

  private static Sender senderOf(Object pooled) {
    return of(pooled instanceof Jedis jedis ? jedis.getConnection() : (Connection) pooled).sender;
  }

  /** Jedis has a socket, and is about to put the command in its buffer. */
  public static void sendCommand(Connection connection, CommandArguments command) {
    if (!Faults.stopped()) {
      try {
        of(connection).send(connection, command);
      } catch (IOException e) {
        // The socket has failed, as Jedis is about to find.
      }
    }
  }

  private static JedisHooks of(Connection connection) {
    JedisHooks state = (JedisHooks) STATE.get(connection);
    if (state == null) {
      state = new JedisHooks();
      STATE.set(connection, state);
    }
    return state;
  }

  @SuppressWarnings("ReferenceEquality") // Each socket has a stream of its own.
  private void send(Connection connection, CommandArguments command) throws IOException {
    OutputStream out = (OutputStream) OUTPUT.get(connection);
    if (out != probed) {
      probed = out;
      probe(connection, out);
    }
    Iterator<Rawable> words = command.iterator();
    byte[] name = words.next().getRaw();
    Verb verb = Verb.of(name);
    long thread = Thread.currentThread().getId();
    Note note = sender.describe(name, verb, shape(verb, words), thread, probe.isAccepted());

    // Jedis reconnects only after an exception or when told to, so a new WATCH is a new start. The
    // first note waits until the application shows whether it starts again or carries on.
    if (window.isCut() && verb.isBoundary() && verb != Verb.MULTI && !window.isQueuing()) {
      window = new Window();
    }
    Window.Cut cut = window.cutFor(note.lease());
    boolean undecided = window.isCut() && !verb.isBoundary() && !window.isQueuing();
    window.apply(verb, note.lease());
    byte[] bytes = probe.isAccepted() && !undecided ? encoder.encode(note, cut) : null;
    if (bytes != null) {
      out.write(bytes, 0, bytes.length);
    }
  }

  private void sendAlone(Note note) {
    byte[] bytes = encoder.encodeAlone(note);
    if (probed != null && bytes != null) {
      try {
        probed.write(bytes, 0, bytes.length);
        probed.flush();
      } catch (IOException e) {
        // The socket has failed, and taken the window with it.
      }
    }
  }

  private void probe(Connection connection, OutputStream out) throws IOException {
    probe = new Probe();
    encoder.connected();
    window.reconnected();
    Socket socket = (Socket) SOCKET.get(connection);
    byte[] bytes = Probe.command();
    INPUT.set(connection, new RedisInputStream(new ProbedInput(socket.getInputStream(), probe)));
    // The buffer is empty, so this only copies.
    out.write(bytes, 0, bytes.length);
  }

  private static int shape(Verb verb, Iterator<Rawable> arguments) {
    if (verb == Verb.WATCH) {
      while (arguments.hasNext()) {
        KeyShapes.guard(KeyShapes.of(arguments.next().getRaw()));
      }
    }
    for (int skip = verb == Verb.SCRIPT ? 2 : 0; skip > 0 && arguments.hasNext(); skip--) {
      arguments.next();
    }
    return verb != Verb.KEYLESS && arguments.hasNext()
        ? KeyShapes.of(arguments.next().getRaw())
        : 0;
  }
}
