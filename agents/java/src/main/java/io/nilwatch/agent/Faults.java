package io.nilwatch.agent;

import java.util.concurrent.atomic.AtomicBoolean;

/** What the agent does when it cannot work. It prints one line at most in a process's life. */
public final class Faults {
  private static final AtomicBoolean WARNED = new AtomicBoolean();
  private static volatile boolean stopped;

  private Faults() {}

  /** Whether a hook has failed. What the agent knows is then in doubt, so it sends nothing more. */
  public static boolean stopped() {
    return stopped;
  }

  public static void stop(Throwable fault) {
    // Running out of stack or memory is the application's trouble, and passes.
    if (!(fault instanceof VirtualMachineError)) {
      stopped = true;
      warn("has stopped, because a hook failed", fault);
    }
  }

  static void warn(String what, Object why) {
    if (WARNED.compareAndSet(false, true)) {
      String reason = why.toString().replace('\n', ' ');
      System.err.println(
          "nilwatch-agent " + what + " (" + reason + "). The application is not affected.");
    }
  }
}
