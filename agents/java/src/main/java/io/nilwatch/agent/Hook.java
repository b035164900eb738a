package io.nilwatch.agent;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A method of a library that calls the agent: the static method of the same name in that library's
 * class in {@code hooks}.
 *
 * @param parameters the start of the method's descriptor
 */
record Hook(String method, String parameters, Place place) {
  enum Place {
    /** It passes itself and its arguments. */
    START,
    /** Likewise, just before it calls a static method of the same name. */
    STATIC_CALL,
    /** It passes its result and itself. */
    RETURN
  }

  private static final String COMMAND = "(Lio/lettuce/core/protocol/RedisCommand;)";
  private static final String BATCH = "(Ljava/util/Collection;)";

  private Hook(String method, String parameters) {
    this(method, parameters, Place.START);
  }

  /** The hooks of a class, none if it needs only a field, or null if the agent leaves it alone. */
  static @Nullable List<Hook> of(String className) {
    return switch (className) {
      case "redis/clients/jedis/Connection" ->
          List.of(
              new Hook(
                  "sendCommand", "(Lredis/clients/jedis/CommandArguments;)", Place.STATIC_CALL));
      case "io/lettuce/core/RedisChannelHandler" ->
          List.of(new Hook("dispatch", COMMAND), new Hook("dispatch", BATCH));
      case "io/lettuce/core/protocol/DefaultEndpoint" ->
          List.of(new Hook("write", COMMAND), new Hook("write", BATCH));
      case "io/lettuce/core/protocol/CommandHandler" ->
          List.of(new Hook("channelRegistered", "(Lio/netty/channel/ChannelHandlerContext;)"));
      case "io/lettuce/core/protocol/Command" -> List.of();
      case "io/lettuce/core/cluster/StatefulRedisClusterConnectionImpl" ->
          List.of(
              new Hook("getConnection", "(", Place.RETURN),
              new Hook("getConnectionAsync", "(", Place.RETURN));
      case "io/lettuce/core/support/BoundedAsyncPool" ->
          List.of(
              new Hook(
                  "completeAcquire",
                  "(Ljava/util/concurrent/CompletableFuture;Ljava/lang/Object;)"),
              new Hook("release", "(Ljava/lang/Object;)"));
      case "org/apache/commons/pool2/impl/DefaultPooledObject" ->
          List.of(new Hook("allocate", "()"), new Hook("deallocate", "()"));
      default -> null;
    };
  }
}
