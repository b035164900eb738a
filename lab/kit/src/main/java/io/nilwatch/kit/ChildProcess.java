package io.nilwatch.kit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** A process whose output is kept, and which does not outlive this JVM. */
public final class ChildProcess implements Running {
  private final Process process;
  private final Path log;
  private String finalOutput = "";
  private boolean closed;

  private ChildProcess(Process process, Path log) {
    this.process = process;
    this.log = log;
  }

  public static ChildProcess start(List<String> command) {
    return start(command, Map.of());
  }

  public static ChildProcess start(List<String> command, Map<String, String> environment) {
    try {
      Path log = Files.createTempFile("nilwatch-", ".log");
      ProcessBuilder builder =
          new ProcessBuilder(command).redirectErrorStream(true).redirectOutput(log.toFile());
      builder.environment().putAll(environment);
      try {
        return AtExit.close(new ChildProcess(builder.start(), log));
      } catch (IOException e) {
        Files.delete(log);
        throw e;
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Runs a command to its end and returns its output. Throws unless it succeeds. */
  public static String run(List<String> command) {
    return run(command, Map.of());
  }

  public static String run(List<String> command, Map<String, String> environment) {
    try (ChildProcess child = start(command, environment)) {
      if (child.awaitExit(Duration.ofMinutes(10)) != 0) {
        throw new IllegalStateException(command.get(0) + " failed:\n" + child.output());
      }
      return child.output();
    }
  }

  public long pid() {
    return process.pid();
  }

  /** Sends SIGTERM and returns at once. */
  public void terminate() {
    process.destroy();
  }

  /** The exit status. Throws if the process is still running after the limit. */
  public int awaitExit(Duration limit) {
    try {
      if (!process.waitFor(limit.toMillis(), TimeUnit.MILLISECONDS)) {
        throw new IllegalStateException("Still running after " + limit + ":\n" + output());
      }
      return process.exitValue();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException(e);
    }
  }

  @Override
  public boolean isAlive() {
    return process.isAlive();
  }

  @Override
  public synchronized String output() {
    try {
      return closed ? finalOutput : new String(Files.readAllBytes(log), UTF_8);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Kills the process and those it started, since it may be a wrapper script. */
  @Override
  public synchronized void close() {
    if (closed) {
      return;
    }
    List<ProcessHandle> descendants = process.descendants().toList();
    process.destroyForcibly();
    descendants.forEach(ProcessHandle::destroyForcibly);
    process.onExit().join();
    finalOutput = output();
    closed = true;
    log.toFile().delete();
    AtExit.forget(this);
  }
}
