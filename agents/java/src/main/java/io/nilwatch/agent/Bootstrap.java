package io.nilwatch.agent;

import java.lang.invoke.CallSite;
import java.lang.invoke.ConstantCallSite;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;

/**
 * The method that is copied into each hooked class, to link its hooks. It names only the JDK's
 * classes, so it works under any class loader, and the boot class path stays as it is.
 */
final class Bootstrap {
  private Bootstrap() {}

  static CallSite link(MethodHandles.Lookup caller, String name, MethodType type) {
    try {
      return new ConstantCallSite(
          (MethodHandle)
              Class.forName("io.nilwatch.agent.Linker", true, ClassLoader.getSystemClassLoader())
                  .getMethod("link", Class.class, String.class, MethodType.class)
                  .invoke(null, caller.lookupClass(), name, type));
    } catch (ReflectiveOperationException | RuntimeException | LinkageError e) {
      return new ConstantCallSite(MethodHandles.empty(type));
    }
  }
}
