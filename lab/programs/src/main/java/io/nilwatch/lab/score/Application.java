package io.nilwatch.lab.score;

import io.nilwatch.kit.RawClient;
import java.util.ArrayList;
import java.util.List;

/** The connection whose transactions are aborted. */
final class Application implements AutoCloseable {
  static final String NAME = "application";

  final boolean pipelined;
  private final RawClient client;
  private final StringBuilder unsent = new StringBuilder();
  private final List<String> replies = new ArrayList<>();
  private int commands;

  /** Speaks RESP2, and waits for each reply. */
  Application(RawClient client) {
    this(client, false, false);
  }

  Application(RawClient client, boolean resp3, boolean pipelined) {
    this.client = client;
    this.pipelined = pipelined;
    if (resp3) {
      run("HELLO", "3");
      sync();
    }
  }

  /** Starts an attempt, and gives the trace id by which its record can be found. */
  String begin(long serial) {
    sync();
    replies.clear();
    commands = 0;
    String trace = "%032x".formatted(serial);
    run("ECHO", "00-" + trace + "-0000000000000001-01");
    return trace;
  }

  /** A pipelined command waits for {@link #sync}. */
  void run(String... command) {
    unsent.append(RawClient.encode(command));
    commands++;
    if (!pipelined) {
      sync();
    }
  }

  void watchAndRead(List<String> keys) {
    List<String> watch = new ArrayList<>(List.of("WATCH"));
    watch.addAll(keys);
    run(watch.toArray(String[]::new));
    run("GET", keys.get(0));
  }

  /** Returns once the server has run every command so far. */
  void sync() {
    client.sendRaw(unsent.toString());
    unsent.setLength(0);
    for (String reply : client.read(commands - replies.size())) {
      if (reply.startsWith("-")) {
        throw new IllegalStateException("the application got " + reply.strip());
      }
      replies.add(reply);
    }
  }

  /** Sends a transaction, and gives its {@code EXEC}'s place for {@link #isNil}. */
  int transact(List<List<String>> queued) {
    run("MULTI");
    queued.forEach(command -> run(command.toArray(String[]::new)));
    run("EXEC");
    return commands - 1;
  }

  boolean isNil(int place) {
    sync();
    return replies.get(place).equals("*-1\r\n") || replies.get(place).equals("_\r\n");
  }

  /** Whether a transaction of these commands committed. */
  boolean commit(List<List<String>> queued) {
    return !isNil(transact(queued));
  }

  boolean commit() {
    return commit(List.of());
  }

  @Override
  public void close() {
    client.close();
  }
}
