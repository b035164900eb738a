package io.nilwatch.agent.hooks;

import io.lettuce.core.RedisChannelHandler;
import io.lettuce.core.cluster.StatefulRedisClusterConnectionImpl;
import io.lettuce.core.protocol.Command;
import io.lettuce.core.protocol.CommandArgs;
import io.lettuce.core.protocol.CommandEncoder;
import io.lettuce.core.protocol.CommandHandler;
import io.lettuce.core.protocol.CommandWrapper;
import io.lettuce.core.protocol.DefaultEndpoint;
import io.lettuce.core.protocol.RedisCommand;
import io.lettuce.core.support.BoundedAsyncPool;
import io.netty.channel.ChannelHandlerContext;
import io.netty.util.concurrent.FastThreadLocalThread;
import io.nilwatch.agent.Faults;
import io.nilwatch.agent.Fields;
import io.nilwatch.agent.KeyShapes;
import io.nilwatch.agent.Note;
import io.nilwatch.agent.Probe;
import io.nilwatch.agent.Sender;
import io.nilwatch.agent.Traces;
import io.nilwatch.agent.Verb;
import java.lang.invoke.VarHandle;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The hooks in Lettuce. A command is described where the application dispatches it, and carries
 * that note to whichever socket it is written on.
 */
public final class LettuceHooks {
  private static final Class<?> KEY_ARGUMENT = lettuce("protocol.CommandArgs$KeyArgument");

  private static final VarHandle NOTE = Fields.of(Command.class, Fields.STATE);
  private static final VarHandle SENDER = Fields.of(RedisChannelHandler.class, Fields.STATE);
  private static final VarHandle ENDPOINT_STATE = Fields.of(DefaultEndpoint.class, Fields.STATE);
  private static final VarHandle ENDPOINT = Fields.of(CommandHandler.class, "endpoint");
  private static final VarHandle ARGUMENTS = Fields.of(CommandArgs.class, "singularArguments");
  private static final VarHandle KEY = Fields.of(KEY_ARGUMENT, "key");
  private static final Traces TRACES = new Traces(LettuceHooks.class.getClassLoader());

  static {
    // Lettuce 5 has the same hooks, but another way to set up a connection.
    lettuce("protocol.RedisHandshakeHandler");
  }

  private LettuceHooks() {}

  private static Class<?> lettuce(String name) {
    return Fields.classBeside(Command.class, "io.lettuce.core." + name);
  }

  public static void completeAcquire(
      BoundedAsyncPool<?> pool, CompletableFuture<?> borrower, Object pooled) {
    lent(pooled);
  }

  public static void lent(Object pooled) {
    if (pooled instanceof RedisChannelHandler<?, ?> connection) {
      senderOf(connection).lent();
    }
  }

  public static void release(BoundedAsyncPool<?> pool, Object pooled) {
    returned(pooled);
  }

  public static void returned(Object pooled) {
    if (pooled instanceof RedisChannelHandler<?, ?> connection) {
      senderOf(connection).returned();
    }
  }

  /** A connection to one node is lent with the connection to its cluster. */
  public static void getConnection(Object node, StatefulRedisClusterConnectionImpl<?, ?> cluster) {
    if (node instanceof RedisChannelHandler<?, ?> connection) {
      senderOf(connection).isLentWith(senderOf(cluster));
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // A failure is the application's to handle.
  public static void getConnectionAsync(
      Object node, StatefulRedisClusterConnectionImpl<?, ?> cluster) {
    ((CompletableFuture<?>) node).thenAccept(connected -> getConnection(connected, cluster));
  }

  public static void dispatch(RedisChannelHandler<?, ?> connection, Collection<?> commands) {
    for (Object command : commands) {
      dispatch(connection, (RedisCommand<?, ?, ?>) command);
    }
  }

  /** One connection may hand a command on to another. The first is the application's. */
  public static void dispatch(RedisChannelHandler<?, ?> connection, RedisCommand<?, ?, ?> wrapped) {
    if (Faults.stopped()
        || !(CommandWrapper.unwrap(wrapped) instanceof Command<?, ?, ?> command)
        || NOTE.get(command) != null) {
      return;
    }
    byte[] name = command.getType().getBytes();
    Verb verb = Verb.of(name);
    int shape = shape(verb, command.getArgs());
    Thread thread = Thread.currentThread();
    // An event loop runs the callbacks of every request.
    long caller = thread instanceof FastThreadLocalThread ? 0 : thread.getId();
    NOTE.set(
        command, senderOf(connection).describe(name, verb, shape, caller, Probe.everAccepted()));
  }

  public static void write(DefaultEndpoint endpoint, Collection<?> commands) {
    for (Object command : commands) {
      write(endpoint, (RedisCommand<?, ?, ?>) command);
    }
  }

  /** The command has reached the object that owns a socket, and that replays after a cut. */
  public static void write(DefaultEndpoint endpoint, RedisCommand<?, ?, ?> command) {
    Note note = noteOf(command);
    Sender sender = note.sender();
    if (note.verb().isBoundary() && sender != null) {
      EndpointState state = stateOf(endpoint);
      state.sent(command, note);
      sender.sendsOn(state);
    }
  }

  public static void channelRegistered(CommandHandler handler, ChannelHandlerContext context) {
    ChannelHandlerContext encoder = context.pipeline().context(CommandEncoder.class);
    if (!Faults.stopped()
        && encoder != null
        && context.pipeline().get(NoteHandler.class) == null
        && ENDPOINT.get(handler) instanceof DefaultEndpoint endpoint) {
      context.pipeline().addAfter(encoder.name(), null, new NoteHandler(stateOf(endpoint)));
    }
  }

  static Note noteOf(RedisCommand<?, ?, ?> wrapped) {
    return CommandWrapper.unwrap(wrapped) instanceof Command<?, ?, ?> command
            && NOTE.get(command) instanceof Note note
        ? note
        : Note.NONE;
  }

  private static Sender senderOf(RedisChannelHandler<?, ?> connection) {
    if (SENDER.getAcquire(connection) == null) {
      SENDER.compareAndSet(connection, (Object) null, (Object) new Sender(TRACES));
    }
    return (Sender) SENDER.getAcquire(connection);
  }

  private static EndpointState stateOf(DefaultEndpoint endpoint) {
    if (ENDPOINT_STATE.getAcquire(endpoint) == null) {
      ENDPOINT_STATE.compareAndSet(endpoint, (Object) null, (Object) new EndpointState());
    }
    return (EndpointState) ENDPOINT_STATE.getAcquire(endpoint);
  }

  private static int shape(Verb verb, @Nullable CommandArgs<?, ?> arguments) {
    if (arguments == null || verb == Verb.KEYLESS) {
      return 0;
    }
    for (Object argument : (List<?>) ARGUMENTS.get(arguments)) {
      if (KEY_ARGUMENT.isInstance(argument)) {
        int shape = KeyShapes.of((Object) KEY.get(argument));
        if (verb != Verb.WATCH) {
          return shape;
        }
        KeyShapes.guard(shape);
      }
    }
    return 0;
  }
}
