package io.nilwatch.app;

import java.io.File;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;

/**
 * The agents that {@code check} loads into its command, through variables that child processes
 * inherit.
 *
 * @param directory has a directory for each language
 */
record Agents(Path directory) {
  static final String NOTES = Setting.VARIABLE_PREFIX + "NOTES";
  private static final String JAVA_OPTIONS = "JAVA_TOOL_OPTIONS";
  private static final String PYTHON_PATH = "PYTHONPATH";
  private static final String NODE_OPTIONS = "NODE_OPTIONS";

  /** A checkout's build, the archive and the image all put them there. */
  static Agents besideTheProxy() {
    URI jar =
        URI.create(Agents.class.getProtectionDomain().getCodeSource().getLocation().toString());
    return new Agents(Path.of(jar).resolveSibling("agents"));
  }

  /** The variables to set, which keep what the environment already has in them. */
  Map<String, String> variables(Map<String, String> environment, Consumer<String> warn) {
    Map<String, String> variables = new HashMap<>(Map.of(NOTES, "all"));
    Path jar = directory.resolve("java/nilwatch-agent.jar");
    // A JVM that cannot open its agent does not start.
    if (!Files.isReadable(jar)) {
      warn.accept("running without the Java agent, because " + jar + " is missing");
    } else if (jar.toString().contains("=")) {
      warn.accept("running without the Java agent, because a JVM ends its path at the = in " + jar);
    } else {
      String own = environment.getOrDefault(JAVA_OPTIONS, "");
      variables.put(JAVA_OPTIONS, (own + " " + quoted("-javaagent:" + jar)).strip());
    }
    addPython(variables, environment.getOrDefault(PYTHON_PATH, ""), warn);
    addNode(variables, environment.getOrDefault(NODE_OPTIONS, ""), warn);
    return variables;
  }

  /** It comes first, so that its {@code sitecustomize} is the one that Python finds. */
  private void addPython(Map<String, String> variables, String own, Consumer<String> warn) {
    String python = directory.resolve("python").toString();
    if (python.contains(File.pathSeparator)) {
      warn.accept("running without the Python agent, because PYTHONPATH cannot hold " + python);
    } else if (!Files.isDirectory(Path.of(python))) {
      warn.accept("running without the Python agent, because " + python + " is missing");
    } else {
      variables.put(PYTHON_PATH, own.isEmpty() ? python : python + File.pathSeparator + own);
    }
  }

  /** It comes first, so that it sees a client that another preloaded module loads. */
  private void addNode(Map<String, String> variables, String own, Consumer<String> warn) {
    Path entry = directory.resolve("node/src/index.js");
    if (!Files.isReadable(entry)) {
      warn.accept("running without the Node.js agent, because " + entry + " is missing");
      return;
    }
    // Before version 12, Node.js knows no quotes here.
    String path = entry.toString();
    String word =
        path.matches("[^ \"]*") ? path : '"' + path.replaceAll("[\"\\\\]", "\\\\$0") + '"';
    variables.put(NODE_OPTIONS, ("--require " + word + " " + own).strip());
  }

  /** The JVM knows both kinds of quote, and no escapes. */
  private static String quoted(String option) {
    return option.matches("[^\\s'\"]*") ? option : '"' + option.replace("\"", "\"'\"'\"") + '"';
  }
}
