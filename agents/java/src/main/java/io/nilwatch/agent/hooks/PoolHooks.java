package io.nilwatch.agent.hooks;

import io.nilwatch.agent.Leases;
import org.apache.commons.pool2.impl.DefaultPooledObject;

/** The hook in commons-pool2, which each of its pools passes before it lends an object. */
public final class PoolHooks {
  private PoolHooks() {}

  public static void allocate(DefaultPooledObject<?> pooled) throws Throwable {
    Leases.lent(pooled.getObject());
  }
}
