package io.nilwatch.junit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * The proxy in a JVM of its own, which keeps its libraries off the tests' class path. It ends when
 * its input does, and so with this JVM. The proxy's {@code TestJudge} describes what is said.
 */
final class ProxyProcess {
  static final String HOST = "127.0.0.1";

  private static final String HOME = "nilwatch.home";
  private static final String LAST_LINE = "= ";

  private record Answer(String text, String word) {}

  private final Process process;
  private final PrintStream requests;
  private final BufferedReader answers;
  private final int port;

  ProxyProcess(String upstream, List<String> flags) {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.addAll(List.of("-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Xms16m", "-Xmx512m"));
    command.addAll(List.of("-jar", jar().toString(), "check", "--for-junit", "--provoke"));
    command.addAll(List.of("--upstream", upstream));
    command.addAll(flags);
    ProcessBuilder builder = new ProcessBuilder(command).redirectErrorStream(true);
    // These are meant for the tests, or for a check that is around them.
    builder
        .environment()
        .keySet()
        .removeIf(name -> name.matches("(NILWATCH|OTEL)_.*|.*JAVA.*_OPTIONS"));
    try {
      process = builder.start();
    } catch (IOException e) {
      throw new UncheckedIOException("nilwatch cannot start", e);
    }
    requests = new PrintStream(process.getOutputStream(), true, UTF_8);
    answers = process.inputReader(UTF_8);
    port = Integer.parseInt(answer().word);
  }

  /** In the archive, the extension's own jar is one directory down. */
  private static Path jar() {
    String home = System.getProperty(HOME);
    String own = ProxyProcess.class.getProtectionDomain().getCodeSource().getLocation().toString();
    Path directory = home == null ? Path.of(URI.create(own)).resolveSibling("..") : Path.of(home);
    Path jar = directory.resolve("nilwatch.jar").normalize();
    if (!Files.isReadable(jar)) {
      throw new IllegalStateException(
          "%s is missing; set the system property %s to the directory of nilwatch's unpacked archive"
              .formatted(jar, HOME));
    }
    return jar;
  }

  int port() {
    return port;
  }

  /** Ends one stretch of traffic, and starts the next with no history. */
  Verdict settle(boolean provokeNext, boolean testsFailed, List<String> failOn) {
    requests.println((provokeNext + " " + testsFailed + " " + String.join(" ", failOn)).strip());
    Answer answer = answer();
    return new Verdict(answer.word.equals("failed"), answer.text, !answer.word.equals("unused"));
  }

  private Answer answer() {
    StringBuilder text = new StringBuilder();
    try {
      for (String line = answers.readLine(); line != null; line = answers.readLine()) {
        if (line.startsWith(LAST_LINE)) {
          return new Answer(text.toString(), line.substring(LAST_LINE.length()));
        }
        text.append(line).append('\n');
      }
    } catch (IOException e) {
      text.append(e);
      process.destroyForcibly();
    }
    // Its output ends a moment before it does.
    throw new IllegalStateException(
        "The proxy has ended with status %d. %s"
            .formatted(process.onExit().join().exitValue(), text.toString().strip()));
  }

  void close() {
    requests.close();
  }
}
