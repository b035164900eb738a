package io.nilwatch.attribution;

import io.nilwatch.tracking.TrackerAccess;
import org.jspecify.annotations.Nullable;

/** What attribution needs from the outside. Everything completes on the event loop. */
public interface ServerAccess extends TrackerAccess {
  ServerId id();

  /** Null without a fleet. */
  @Nullable Peers peers();
}
