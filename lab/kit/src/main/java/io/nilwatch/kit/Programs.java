package io.nilwatch.kit;

import java.nio.file.Path;
import java.util.ArrayList;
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
  public static String fetch(String... arguments) {
    List<String> command = new ArrayList<>(List.of(script("fetch")));
    command.addAll(List.of(arguments));
    List<String> lines = ChildProcess.run(command).lines().toList();
    return lines.get(lines.size() - 1);
  }

  /** The directory of one of Debian's libraries for {@code /usr/bin/python3}. */
  public static String pythonLibrary(String name) {
    return fetch("--unpack", "python3-" + name) + "/usr/lib/python3/dist-packages";
  }
}
