package io.nilwatch.lab.agents;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** A running program that has an agent. One that is not closed ends with this process. */
final class Program implements AutoCloseable {
  private final Process process;
  private final Path errors;
  private final PrintStream input;
  private final BufferedReader output;

  Program(List<String> command, Map<String, String> environment) {
    try {
      errors = Files.createTempFile("nilwatch-program-", ".log");
      errors.toFile().deleteOnExit();
      ProcessBuilder builder = new ProcessBuilder(command).redirectError(errors.toFile());
      builder.environment().putAll(environment);
      process = builder.start();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    input = new PrintStream(process.getOutputStream(), true, UTF_8);
    output = process.inputReader(UTF_8);
  }

  String ask(String line) {
    input.println(line);
    String answer =
        CompletableFuture.supplyAsync(() -> output.lines().findFirst().orElse(null))
            .completeOnTimeout(null, 2, TimeUnit.MINUTES)
            .join();
    if (answer == null) {
      close();
      throw new AssertionError("No answer to " + line + ":\n" + errors());
    }
    return answer;
  }

  /** Runs lines, none of which may fail. */
  void run(String... lines) {
    for (String line : lines) {
      assertThat(ask(line)).as(line).doesNotStartWith("error");
    }
  }

  /** What the agent has said on standard error. */
  List<String> warnings() {
    return errors().lines().filter(line -> line.startsWith("nilwatch")).toList();
  }

  String errors() {
    try {
      return Files.readString(errors);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }
}
