package io.nilwatch.agent;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;

/** Access to a client's private fields. One that is missing turns that client's hooks off. */
public final class Fields {
  /** The field that the agent adds to each class that it hooks. */
  public static final String STATE = "nilwatch$state";

  private Fields() {}

  public static VarHandle of(Class<?> owner, String name) {
    try {
      return MethodHandles.privateLookupIn(owner, MethodHandles.lookup())
          .unreflectVarHandle(owner.getDeclaredField(name));
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException(owner.getName() + " has no field " + name, e);
    }
  }

  /** A class that is not public, from the same library as another. */
  public static Class<?> classBeside(Class<?> known, String name) {
    try {
      return Class.forName(name, false, known.getClassLoader());
    } catch (ClassNotFoundException e) {
      throw new IllegalStateException("there is no " + name, e);
    }
  }
}
