package io.nilwatch.kit;

import java.nio.file.Path;
import java.util.List;

/** Where the repository's scripts and the system's programs are. */
public final class Programs {
  private Programs() {}

  /** A script under {@code bin/}. */
  public static String script(String name) {
    return file("bin/" + name);
  }

  /** A file of the repository, which is where the system property {@code nilwatch.root} says. */
  public static String file(String path) {
    return Path.of(System.getProperty("nilwatch.root", "."), path).toAbsolutePath().toString();
  }

  /** The path of a program, fetched from the system's packages if it is missing. */
  public static String fetch(String name) {
    List<String> lines = ChildProcess.run(List.of(script("fetch"), name)).lines().toList();
    return lines.get(lines.size() - 1);
  }
}
