package io.nilwatch.agent;

import java.lang.instrument.Instrumentation;
import org.jspecify.annotations.Nullable;

/** The one class that is compiled for Java 8. A JVM that cannot load it would not start at all. */
public final class Premain {
  private Premain() {}

  public static void premain(@Nullable String options, Instrumentation instrumentation) {
    try {
      Agent.premain(options, instrumentation);
    } catch (UnsupportedClassVersionError e) {
      System.err.println("nilwatch-agent needs Java 17 or later. The application is not affected.");
    }
  }
}
