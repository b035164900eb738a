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

/** The yardstick: HAProxy copying bytes on one thread. */
record Haproxy(ChildProcess process, int port, String version) implements AutoCloseable {
  private static final String CONFIG =
      """
      global
        nbthread 1
        maxconn 256
      listen redis
        mode tcp
        bind 127.0.0.1:%d
        timeout connect 5s
        timeout client 1m
        timeout server 1m
        server redis 127.0.0.1:%d
      """;

  static Haproxy start(int redisPort) throws IOException {
    String program = Programs.fetch("haproxy");
    String version = ChildProcess.run(List.of(program, "-v")).split("[ -]", 4)[2];
    int port = Ports.free();
    Path config = Files.createTempFile("nilwatch-haproxy-", ".cfg");
    try {
      Files.writeString(config, CONFIG.formatted(port, redisPort));
      ChildProcess process = ChildProcess.start(List.of(program, "-db", "-f", config.toString()));
      process.await("HAProxy relayed a PING", () -> relays(port));
      return new Haproxy(process, port, version);
    } finally {
      Files.delete(config);
    }
  }

  private static boolean relays(int port) {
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
