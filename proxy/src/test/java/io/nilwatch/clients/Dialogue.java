package io.nilwatch.clients;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;

/** A process that is spoken to in lines, and ends when its input does. */
final class Dialogue implements AutoCloseable {
  private final Path errors = Files.createTempFile("nilwatch-client-", ".log");
  private final Process process;
  private final BufferedReader output;
  private final Writer input;

  Dialogue(ProcessBuilder builder) throws IOException {
    process = builder.redirectError(errors.toFile()).start();
    output = process.inputReader();
    input = process.outputWriter();
  }

  void say(String line) throws IOException {
    input.write(line + "\n");
    input.flush();
  }

  String hear() throws IOException {
    String line = output.readLine();
    if (line == null) {
      throw new IOException("The client ended:\n" + Files.readString(errors));
    }
    return line;
  }

  @Override
  public void close() throws IOException {
    process.destroyForcibly().onExit().join();
    Files.delete(errors);
  }
}
