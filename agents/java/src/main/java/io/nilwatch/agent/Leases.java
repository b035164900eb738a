package io.nilwatch.agent;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodType;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Tells a client's hooks that a pool lends its connection. The pool may have another loader. */
public final class Leases {
  private static final Set<String> CONNECTIONS =
      Set.of(
          "redis.clients.jedis.Jedis",
          "redis.clients.jedis.Connection",
          "io.lettuce.core.RedisChannelHandler");

  private static final ClassValue<Optional<MethodHandle>> HOOKS =
      new ClassValue<>() {
        @Override
        protected Optional<MethodHandle> computeValue(Class<?> pooled) {
          for (Class<?> type = pooled; type != null; type = type.getSuperclass()) {
            if (CONNECTIONS.contains(type.getName())) {
              return Optional.of(
                  Linker.link(type, "lent", MethodType.methodType(void.class, Object.class)));
            }
          }
          return Optional.empty();
        }
      };

  private Leases() {}

  public static void lent(@Nullable Object pooled) throws Throwable {
    MethodHandle hook = pooled == null ? null : HOOKS.get(pooled.getClass()).orElse(null);
    if (hook != null) {
      hook.invokeExact(pooled);
    }
  }
}
