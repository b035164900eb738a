package io.nilwatch.agent;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;

/** Finds the code that a hook calls, and sees to it that no exception comes back. */
public final class Linker {
  private Linker() {}

  /** A library's hooks share one class, so if that cannot be initialized, none of them runs. */
  public static MethodHandle link(Class<?> hooked, String name, MethodType type) {
    String library = hooked.getName();
    String hooks =
        library.startsWith("redis.")
            ? "JedisHooks"
            : library.startsWith("io.lettuce.") ? "LettuceHooks" : "PoolHooks";
    try {
      Class<?> target =
          Class.forName(HookLoader.PACKAGE + hooks, true, HookLoader.of(hooked.getClassLoader()));
      MethodHandles.Lookup lookup = MethodHandles.privateLookupIn(target, MethodHandles.lookup());
      MethodHandle stop =
          MethodHandles.lookup()
              .findStatic(Faults.class, "stop", MethodType.methodType(void.class, Throwable.class));
      return MethodHandles.catchException(
          lookup.findStatic(target, name, type), Throwable.class, stop);
    } catch (ReflectiveOperationException | RuntimeException | LinkageError e) {
      Faults.warn(
          "leaves this version of " + library + " alone", e.getCause() == null ? e : e.getCause());
      return MethodHandles.empty(type);
    }
  }
}
