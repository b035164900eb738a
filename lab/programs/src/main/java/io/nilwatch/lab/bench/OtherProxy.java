package io.nilwatch.lab.bench;

import io.nilwatch.kit.ChildProcess;
import io.nilwatch.kit.Ports;
import io.nilwatch.kit.Programs;
import io.nilwatch.kit.RawClient;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** A proxy to compare with, on one thread. */
public record OtherProxy(ChildProcess process, int port, String version) implements AutoCloseable {
  private static final String HAPROXY =
      """
      global
        nbthread 1
        maxconn %d
      listen redis
        mode tcp
        bind 127.0.0.1:%d
        timeout connect 5s
        timeout client 10m
        timeout server 10m
        server redis 127.0.0.1:%d
      """;
  private static final String TWEMPROXY =
      """
      redis:
        listen: 127.0.0.1:%d
        redis: true
        servers:
          - 127.0.0.1:%d:1
      """;

  /** The yardstick: it copies bytes and parses nothing. */
  static OtherProxy haproxy(int redisPort, int connections) throws IOException {
    return haproxyOn(Ports.free(), redisPort, connections);
  }

  /** For one that restarts. */
  public static OtherProxy haproxyOn(int port, int redisPort, int connections) throws IOException {
    String program = Programs.fetch("haproxy");
    String version = ChildProcess.run(List.of(program, "-v")).split("[ -]", 4)[2];
    String config = HAPROXY.formatted(connections, port, redisPort);
    return new OtherProxy(start(config, port, program, "-db", "-f"), port, version);
  }

  /** It parses every command, and sends them all down one connection. */
  static OtherProxy twemproxy(int redisPort) throws IOException {
    String program = Programs.fetch("nutcracker");
    String version = ChildProcess.run(List.of(program, "-V")).split("[-\n]", 3)[1];
    int port = Ports.free();
    String config = TWEMPROXY.formatted(port, redisPort);
    String stats = String.valueOf(Ports.free());
    return new OtherProxy(
        start(config, port, program, "-o", "/dev/stderr", "-a", "127.0.0.1", "-s", stats, "-c"),
        port,
        version);
  }

  /** The file's path becomes the last argument. */
  private static ChildProcess start(String config, int port, String... command) throws IOException {
    Path file = Files.createTempFile("nilwatch-bench-", ".conf");
    try {
      Files.writeString(file, config);
      ChildProcess process =
          ChildProcess.start(
              Stream.concat(Stream.of(command), Stream.of(file.toString())).toList());
      process.await(command[0] + " answered a PING", () -> answers(port));
      return process;
    } finally {
      Files.delete(file);
    }
  }

  private static boolean answers(int port) {
    try (RawClient client = RawClient.connect(port)) {
      return client.text("PING").equals("PONG");
    } catch (UncheckedIOException notListening) {
      return false;
    }
  }

  @Override
  public void close() {
    process.close();
  }
}
