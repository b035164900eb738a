package io.nilwatch.agent;

import java.lang.instrument.Instrumentation;
import org.jspecify.annotations.Nullable;

/** The entry point of {@code -javaagent:nilwatch-agent.jar}. See docs/agents.md. */
public final class Agent {
  private static boolean started;

  private Agent() {}

  /** A JVM that is given the agent twice calls this twice, on the first jar's class. */
  public static void premain(@Nullable String options, Instrumentation instrumentation) {
    if (started) {
      return;
    }
    started = true;
    try {
      instrumentation.addTransformer(new Transformer());
    } catch (RuntimeException | LinkageError e) {
      Faults.stop(e);
    }
  }
}
