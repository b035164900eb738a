package io.nilwatch.lab.faults;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.nilwatch.kit.Programs;
import io.nilwatch.kit.SentinelSet;
import java.io.BufferedReader;
import java.io.IOError;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.UncheckedIOException;
import java.util.Map;

/**
 * A client in another language. Its script reads a line such as {@code commit KEY 1}, and prints
 * {@code ok NUMBER} or {@code error TEXT}. It ends with its input, so it cannot outlive this JVM.
 */
final class ScriptClient implements Client {
  private final String script;
  private final Process process;
  private final PrintWriter requests;
  private final BufferedReader answers;

  ScriptClient(String script, Topology topology, int port) {
    this.script = script;
    ProcessBuilder builder =
        new ProcessBuilder(
                Programs.script("run-client"), Programs.file("lab/programs/src/main/" + script))
            .redirectError(ProcessBuilder.Redirect.INHERIT);
    builder
        .environment()
        .putAll(
            Map.of(
                "TOPOLOGY", topology.name(),
                "PORT", Integer.toString(port),
                "MASTER", SentinelSet.NAME,
                "TIMEOUT_SECONDS", Long.toString(TIMEOUT.toSeconds())));
    try {
      process = builder.start();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    requests = new PrintWriter(process.outputWriter(UTF_8), true);
    answers = process.inputReader(UTF_8);
  }

  @Override
  public void increment(String key) {
    ask("increment " + key);
  }

  @Override
  public void incrementInTransaction(String key) {
    ask("incrementInTransaction " + key);
  }

  @Override
  public long watch(String key) {
    return ask("watch " + key);
  }

  @Override
  public void commit(String key, long value) {
    ask("commit " + key + " " + value);
  }

  /** A broken script is an {@link Error}, so that it is never counted as a failed operation. */
  private long ask(String request) {
    requests.println(request);
    try {
      String answer = answers.readLine();
      if (answer != null && answer.startsWith("error ")) {
        throw new IllegalStateException(answer.substring("error ".length()));
      }
      if (answer == null || !answer.matches("ok \\d+")) {
        throw new IOException(script + (answer == null ? " ended" : " printed: " + answer));
      }
      return Long.parseLong(answer.substring("ok ".length()));
    } catch (IOException e) {
      throw new IOError(e);
    }
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }
}
