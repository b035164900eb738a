package io.nilwatch.agent;

import java.lang.instrument.Instrumentation;
import org.jspecify.annotations.Nullable;

/** The entry point of {@code -javaagent:nilwatch-agent.jar}. See docs/agents.md. */
public final class Agent {
  private static final String ALL = "all";

  private static boolean started;
  private static volatile boolean givenAll;

  private Agent() {}

  /** Whether every command gets a note with a site, as tests want. */
  static boolean notesAll() {
    return givenAll || ALL.equals(System.getenv("NILWATCH_NOTES"));
  }

  /** A JVM that is given the agent twice calls this twice, on the first jar's class. */
  public static void premain(@Nullable String options, Instrumentation instrumentation) {
    givenAll = givenAll || ALL.equals(options);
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
