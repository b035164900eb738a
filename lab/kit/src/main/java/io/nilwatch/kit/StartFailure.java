package io.nilwatch.kit;

import java.util.function.Supplier;

/** A program did not come up. The message holds its output. */
public final class StartFailure extends IllegalStateException {
  private static final int ATTEMPTS = 5;

  StartFailure(String message) {
    super(message);
  }

  /** Starts again when another process took a port between its choice and its use. */
  static <T> T retryingPortRaces(Supplier<T> startOnFreePorts) {
    for (int attempt = 1; ; attempt++) {
      try {
        return startOnFreePorts.get();
      } catch (StartFailure failure) {
        if (attempt == ATTEMPTS || !String.valueOf(failure.getMessage()).contains("in use")) {
          throw failure;
        }
      }
    }
  }
}
