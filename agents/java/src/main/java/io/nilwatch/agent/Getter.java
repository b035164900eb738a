package io.nilwatch.agent;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;

/** A tracer's public method with no parameter, which the agent knows only by name. */
final class Getter {
  private final MethodHandle handle;

  Getter(Class<?> owner, String name) throws ReflectiveOperationException {
    Method method = owner.getMethod(name);
    MethodHandle found = MethodHandles.lookup().unreflect(method);
    if (Modifier.isStatic(method.getModifiers())) {
      found = MethodHandles.dropArguments(found, 0, Object.class);
    }
    handle = found.asType(MethodType.genericMethodType(1));
  }

  /** Calls the method. A static one ignores the target. */
  Object of(Object target) throws Throwable {
    return (Object) handle.invokeExact(target);
  }
}
