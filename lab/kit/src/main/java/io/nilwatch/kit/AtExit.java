package io.nilwatch.kit;

import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;

/** Closes, newest first, whatever is still open when the JVM exits. */
final class AtExit {
  private static final Deque<AutoCloseable> OPEN = new ConcurrentLinkedDeque<>();

  static {
    Runtime.getRuntime().addShutdownHook(new Thread(AtExit::closeAll, "kit-at-exit"));
  }

  private AtExit() {}

  static <T extends AutoCloseable> T close(T resource) {
    OPEN.push(resource);
    return resource;
  }

  static void forget(AutoCloseable resource) {
    OPEN.remove(resource);
  }

  private static void closeAll() {
    for (AutoCloseable resource = OPEN.poll(); resource != null; resource = OPEN.poll()) {
      try {
        resource.close();
      } catch (Exception e) {
        System.err.println("Could not close " + resource + ": " + e);
      }
    }
  }
}
