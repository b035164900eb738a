package io.nilwatch.lab.agents;

import io.nilwatch.kit.Programs;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * How to start Python with the agent and a version of redis-py. Debian has an old one. The others
 * and OpenTelemetry come from conda-forge, which the default suite uses only if it has micromamba.
 */
record PythonProgram(String version, boolean hiredis) {
  static final String AGENT = Programs.file("agents/python");
  static final String SOURCES = "lab/agents/src/test/python/";
  static final PythonProgram DEBIAN = new PythonProgram("debian", false);
  static final PythonProgram NEWEST = new PythonProgram("newest", false);
  private static final boolean HAS_CONDA =
      Stream.of(System.getenv("PATH").split(File.pathSeparator))
          .anyMatch(directory -> Files.isExecutable(Path.of(directory, "micromamba")));

  static Stream<PythonProgram> all() {
    List<PythonProgram> all = new ArrayList<>(List.of(DEBIAN));
    if (HAS_CONDA || Client.LONG) {
      all.add(NEWEST);
    }
    if (Client.LONG) {
      Stream.of("4.6.0", "5.2.1", "6.4.0").forEach(one -> all.add(new PythonProgram(one, false)));
      // Later versions need a newer hiredis than Debian has.
      Stream.of("debian", "5.2.1").forEach(one -> all.add(new PythonProgram(one, true)));
    }
    return all.stream();
  }

  static List<Client> clients() {
    return all().flatMap(one -> Stream.of(one.client("sync"), one.client("asyncio"))).toList();
  }

  /** Debian's own Python, since its libraries suit no other. */
  static List<String> command(String... arguments) {
    return Stream.concat(Stream.of("/usr/bin/python3"), Stream.of(arguments)).toList();
  }

  /** The variables that load the agent, this redis-py and further libraries from Debian. */
  Map<String, String> environment(String... libraries) {
    List<String> path = new ArrayList<>(List.of(AGENT));
    if (equals(NEWEST)) {
      path.add(Programs.fetch("--conda", "redis-py=7.4.0"));
      path.add(
          Programs.fetch(
              "--conda",
              "opentelemetry-sdk=1.44.0",
              "opentelemetry-api=1.44.0",
              "opentelemetry-semantic-conventions=0.65b0",
              "typing_extensions"));
    } else if (!version.equals(DEBIAN.version)) {
      path.add(Programs.fetch("--conda", "redis-py=" + version));
    }
    if (hiredis) {
      path.add(Programs.pythonLibrary("hiredis"));
    }
    path.add(Programs.pythonLibrary("redis"));
    Stream.of(libraries).map(Programs::pythonLibrary).forEach(path::add);
    return Map.of("PYTHONPATH", String.join(File.pathSeparator, path));
  }

  private Client client(String kind) {
    String source = SOURCES + "program.py";
    return new Client(
        "redis-py-" + kind,
        toString(),
        List.of("ConnectionPool", "BlockingConnectionPool"),
        source,
        () -> new Program(command(Programs.file(source), kind), environment()));
  }

  @Override
  public String toString() {
    return version + (hiredis ? " with hiredis" : "");
  }
}
