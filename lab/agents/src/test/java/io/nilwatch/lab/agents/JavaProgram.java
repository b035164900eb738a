package io.nilwatch.lab.agents;

import io.nilwatch.kit.ChildProcess;
import io.nilwatch.kit.Programs;
import io.nilwatch.lab.agents.program.Main;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** How to start the program for the Java agent. */
final class JavaProgram {
  static final String AGENT = Programs.file("agents/java/target/nilwatch-agent.jar");
  private static final Path TARGET = Path.of(Programs.file("lab/agents/target"));

  Path home = Path.of(System.getProperty("java.home"));
  List<String> agents = List.of(AGENT);
  String classPath = System.getProperty("java.class.path");
  Class<?> main = Main.class;
  final Map<String, String> environment = new HashMap<>();

  /** With these libraries in place of the newest, each as {@code group:artifact:version}. */
  static JavaProgram with(String... libraries) {
    JavaProgram program = new JavaProgram();
    program.classPath = TARGET.resolve("test-classes") + File.pathSeparator + fetch(libraries);
    return program;
  }

  Program start() {
    List<String> command = new ArrayList<>(List.of(home.resolve("bin/java").toString()));
    command.addAll(List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"));
    command.addAll(Tls.trustingFlags());
    agents.forEach(jar -> command.add("-javaagent:" + jar));
    command.addAll(List.of("-cp", classPath, main.getName()));
    return new Program(command, environment);
  }

  /** The class path of libraries and of what they depend on. */
  static String fetch(String... libraries) {
    StringBuilder dependencies = new StringBuilder();
    for (String library : libraries) {
      dependencies.append(
          "<dependency><groupId>%s</groupId><artifactId>%s</artifactId><version>%s</version></dependency>"
              .formatted((Object[]) library.split(":")));
    }
    Path directory = TARGET.resolve("libraries").resolve(libraries[0].replace(':', '-'));
    Path found = directory.resolve("class-path");
    try {
      if (!Files.exists(found)) {
        Path pom = Files.createDirectories(directory).resolve("pom.xml");
        Files.writeString(
            pom,
            """
            <project><modelVersion>4.0.0</modelVersion><groupId>test</groupId><artifactId>test</artifactId>
            <version>1</version><dependencies>%s</dependencies></project>
            """
                .formatted(dependencies));
        String goal = "org.apache.maven.plugins:maven-dependency-plugin:3.11.0:build-classpath";
        ChildProcess.run(
            List.of("mvn", "-B", "-q", "-f", pom.toString(), goal, "-Dmdep.outputFile=" + found),
            Map.of("MAVEN_OPTS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"));
      }
      return Files.readString(found).strip();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
