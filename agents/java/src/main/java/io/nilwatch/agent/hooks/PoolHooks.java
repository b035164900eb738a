package io.nilwatch.agent.hooks;

import io.nilwatch.agent.Leases;
import org.apache.commons.pool2.impl.DefaultPooledObject;

/** The hooks in commons-pool2, which each of its pools passes as it lends or takes back. */
public final class PoolHooks {
  private PoolHooks() {}

  public static void allocate(DefaultPooledObject<?> pooled) throws Throwable {
    Leases.lent(pooled.getObject());
  }

  /** The pool's factory has had its chance to clean up, and nobody else can borrow it yet. */
  public static void deallocate(DefaultPooledObject<?> pooled) throws Throwable {
    Leases.returned(pooled.getObject());
  }
}
