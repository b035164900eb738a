package io.nilwatch.agent;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodType;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Tells a client's hooks what a pool does with its connection. The pool may have another loader.
 */
public final class Leases {
  private static final Set<String> CONNECTIONS =
      Set.of(
          "redis.clients.jedis.Jedis",
          "redis.clients.jedis.Connection",
          "io.lettuce.core.RedisChannelHandler");

  private static final Hooks LENT = new Hooks("lent");
  private static final Hooks RETURNED = new Hooks("returned");

  private Leases() {}

  public static void lent(@Nullable Object pooled) throws Throwable {
    LENT.tell(pooled);
  }

  public static void returned(@Nullable Object pooled) throws Throwable {
    RETURNED.tell(pooled);
  }

  /** The hook of one name, for each class that is a client's connection. */
  private static final class Hooks extends ClassValue<Optional<MethodHandle>> {
    private final String name;

    Hooks(String name) {
      this.name = name;
    }

    @Override
    protected Optional<MethodHandle> computeValue(Class<?> pooled) {
      for (Class<?> type = pooled; type != null; type = type.getSuperclass()) {
        if (CONNECTIONS.contains(type.getName())) {
          return Optional.of(
              Linker.link(type, name, MethodType.methodType(void.class, Object.class)));
        }
      }
      return Optional.empty();
    }

    void tell(@Nullable Object pooled) throws Throwable {
      MethodHandle hook = pooled == null ? null : get(pooled.getClass()).orElse(null);
      if (hook != null) {
        hook.invokeExact(pooled);
      }
    }
  }
}
