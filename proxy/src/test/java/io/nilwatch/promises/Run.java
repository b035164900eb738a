package io.nilwatch.promises;

import io.nilwatch.kit.RawClient;
import io.nilwatch.kit.RedisServer;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** One execution of a program on an emptied server: what the direct and the proxied run share. */
abstract class Run implements AutoCloseable {
  static final Duration PATIENCE = Duration.ofSeconds(20);

  /** The mortal key may have expired before its time, so this run says nothing. */
  static final class TooSlow extends RuntimeException {}

  private static final Pattern CLIENT_ID = Pattern.compile("(\\$2\r\nid\r\n:)\\d+");

  final List<Wire> wires = new ArrayList<>();
  long bytesSent;
  long bytesReceived;

  private final RawClient outside;
  private final int port;
  private final Duration patience;
  private final long lifeMillis;
  private long mortalSentAt;
  private long mortalSetAt;
  private boolean mortalAlive;

  Run(RedisServer server, int port, Duration patience, long lifeMillis) throws IOException {
    this.outside = server.connect();
    this.port = port;
    this.patience = patience;
    this.lifeMillis = lifeMillis;
    ask("CLIENT SETNAME nilwatch-tester");
    // A subscriber left from the last run would show in the reply to PUBLISH.
    if (!eventually(PATIENCE, this::hasNoApplications)) {
      throw new AssertionError("Connections outlived their clients:\n" + ask("CLIENT LIST"));
    }
    ask("FLUSHALL");
    while (wires.size() < Program.CONNECTIONS) {
      wires.add(new Wire(port, patience));
    }
  }

  /** The connection's id in the reply to HELLO is all that differs between two direct runs. */
  static String normalised(String replies) {
    return CLIENT_ID.matcher(replies).replaceAll("$1");
  }

  static boolean eventually(Duration patience, BooleanSupplier condition) {
    long deadline = System.nanoTime() + patience.toNanos();
    while (!condition.getAsBoolean()) {
      if (System.nanoTime() - deadline > 0) {
        return false;
      }
      Wire.sleepMicros(300);
    }
    return true;
  }

  static long field(String info, String name) {
    Matcher field = Pattern.compile("\n" + name + ":(\\d+)").matcher(info);
    if (!field.find()) {
      throw new IllegalStateException("No " + name + " in " + info);
    }
    return Long.parseLong(field.group(1));
  }

  abstract void send(Step.Send step) throws IOException;

  abstract void pause(int micros);

  /** Sets the step going, and returns the replies that the outside writer got. */
  final String start(Step step) throws IOException {
    if (step instanceof Step.Send send) {
      send(send);
    } else if (step instanceof Step.Pause pause) {
      pause(pause.micros());
    } else if (step instanceof Step.Outside write) {
      return inBothDatabases(write.command());
    } else if (step instanceof Step.Race race) {
      write(race.connection(), race.command().bytes());
      pause(race.headStartMicros());
      return inBothDatabases(race.write().command());
    } else if (step instanceof Step.Hangup hangup) {
      write(hangup.connection(), hangup.lastWords().bytes());
    } else if (step instanceof Step.Mortal mortal) {
      mortalSentAt = System.nanoTime();
      inBothDatabases(Line.of("SET", mortal.key(), "1", "PX", "" + lifeMillis));
      mortalSetAt = System.nanoTime();
      mortalAlive = true;
    } else {
      lapse();
    }
    return "";
  }

  final void write(int connection, String bytes) throws IOException {
    bytesSent += bytes.length();
    wires.get(connection).send(bytes);
  }

  final void reconnect(int connection) throws IOException {
    wires.set(connection, new Wire(port, patience)).close();
  }

  /** Two milliseconds on either side cover the rounding of the server's clock. */
  final void requireOnTime() {
    if (mortalAlive && (System.nanoTime() - mortalSentAt) / 1_000_000 + 2 >= lifeMillis) {
      throw new TooSlow();
    }
  }

  private void lapse() {
    requireOnTime();
    if (mortalAlive) {
      Wire.sleepMicros((lifeMillis + 2) * 1000 - (System.nanoTime() - mortalSetAt) / 1000);
      mortalAlive = false;
    }
  }

  final long blockedClients() {
    return field(ask("INFO clients"), "blocked_clients");
  }

  /** A digest of each key's type and value, and of whether it will expire. */
  final Map<String, String> data() {
    lapse();
    Map<String, String> data = new TreeMap<>();
    for (int database = 0; database < 2; database++) {
      ask("SELECT " + database);
      String[] keys = ask("KEYS *").split("\r\n\\$\\d+\r\n");
      for (int i = 1; i < keys.length; i++) {
        String key = i + 1 < keys.length ? keys[i] : keys[i].substring(0, keys[i].length() - 2);
        data.put(database + "/" + key, ask(List.of(Line.of("DEBUG", "DIGEST-VALUE", key))));
      }
    }
    return data;
  }

  final String ask(String command) {
    return ask(List.of(Line.parse(command)));
  }

  private String ask(List<Line> commands) {
    String bytes = String.join("", commands.stream().map(Line::bytes).toList());
    outside.sendRaw(bytes);
    String replies = String.join("", outside.read(commands.size()));
    bytesSent += bytes.length();
    bytesReceived += replies.length();
    return replies;
  }

  private String inBothDatabases(Line command) {
    return ask(
        Stream.of("MULTI", "SELECT 0", "", "SELECT 1", "", "EXEC")
            .map(frame -> frame.isEmpty() ? command : Line.parse(frame))
            .toList());
  }

  private boolean hasNoApplications() {
    return ask("CLIENT LIST")
        .lines()
        .allMatch(line -> !line.startsWith("id=") || line.contains(" name=nilwatch-"));
  }

  @Override
  public final void close() throws IOException {
    outside.close();
    for (Wire wire : wires) {
      wire.close();
    }
  }
}
