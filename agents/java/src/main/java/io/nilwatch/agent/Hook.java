package io.nilwatch.agent;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A method of a library that calls the agent. It passes itself and its arguments to the static
 * method of the same name in that library's class in {@code hooks}.
 *
 * @param parameters the start of the method's descriptor
 * @param beforeCallTo the class whose method of the same name the hook precedes, or null for a hook
 *     at the method's start
 */
record Hook(String method, String parameters, @Nullable String beforeCallTo) {
  private static final String COMMAND = "(Lio/lettuce/core/protocol/RedisCommand;)";
  private static final String BATCH = "(Ljava/util/Collection;)";

  private Hook(String method, String parameters) {
    this(method, parameters, null);
  }

  /** The hooks of a class, none if it needs only a field, or null if the agent leaves it alone. */
  static @Nullable List<Hook> of(String className) {
    return switch (className) {
      case "redis/clients/jedis/Connection" ->
          List.of(
              new Hook(
                  "sendCommand",
                  "(Lredis/clients/jedis/CommandArguments;)",
                  "redis/clients/jedis/Protocol"));
      case "io/lettuce/core/RedisChannelHandler" ->
          List.of(new Hook("dispatch", COMMAND), new Hook("dispatch", BATCH));
      case "io/lettuce/core/protocol/DefaultEndpoint" ->
          List.of(new Hook("write", COMMAND), new Hook("write", BATCH));
      case "io/lettuce/core/protocol/CommandHandler" ->
          List.of(new Hook("channelRegistered", "(Lio/netty/channel/ChannelHandlerContext;)"));
      case "io/lettuce/core/protocol/Command",
          "io/lettuce/core/cluster/ClusterDistributionChannelWriter" ->
          List.of();
      case "io/lettuce/core/support/BoundedAsyncPool" ->
          List.of(
              new Hook(
                  "completeAcquire",
                  "(Ljava/util/concurrent/CompletableFuture;Ljava/lang/Object;)"));
      case "org/apache/commons/pool2/impl/DefaultPooledObject" ->
          List.of(new Hook("allocate", "()"));
      default -> null;
    };
  }
}
