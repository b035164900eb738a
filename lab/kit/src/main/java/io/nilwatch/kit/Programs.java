package io.nilwatch.kit;

import java.nio.file.Path;
import java.util.List;

/** Where the repository's scripts and the system's programs are. */
public final class Programs {
  private Programs() {}

  /** A script under {@code bin/}. The system property {@code nilwatch.root} is the repository. */
  public static String script(String name) {
    return Path.of(System.getProperty("nilwatch.root", "."), "bin", name)
        .toAbsolutePath()
        .toString();
  }

  /** The path of a program, fetched from the system's packages if it is missing. */
  public static String fetch(String name) {
    List<String> lines = ChildProcess.run(List.of(script("fetch"), name)).lines().toList();
    return lines.get(lines.size() - 1);
  }
}
