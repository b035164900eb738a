package io.nilwatch.kit;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A throwaway real server on loopback, with no persistence and with DEBUG allowed.
 *
 * <p>It is the binary named by {@code NILWATCH_TEST_SERVER}; else a container of {@code
 * NILWATCH_TEST_IMAGE} or the default image, where Docker can supply it; else a local {@code
 * redis-server}. Extra arguments are the server's own, such as {@code "--requirepass", "x"}. Files
 * that they name belong in the temporary directory, and the log must stay on standard output.
 */
public final class RedisServer implements AutoCloseable {
  static final int SLOTS = 16_384;
  private static final Pattern READY =
      Pattern.compile("Ready to accept connections|Sentinel ID is");
  private static final Pattern ACCEPTED = Pattern.compile(" Accepted (\\S+:\\d+)");

  private final RedisSource source = RedisSource.get();
  private final int port;
  private final TemporaryDirectory directory;
  private final List<String> args;
  private volatile Running running;

  private RedisServer(int port, List<String> extraArgs) {
    this.port = port;
    this.directory = TemporaryDirectory.create("nilwatch-redis-");
    this.args = new ArrayList<>(List.of("--bind", Ports.LOOPBACK, "--port", "" + port));
    args.addAll(List.of("--dir", directory.path().toString(), "--save", "", "--appendonly", "no"));
    args.addAll(List.of("--loglevel", "verbose"));
    if (source.isAtLeast(7, 0)) {
      args.addAll(List.of("--enable-debug-command", "yes"));
    }
    args.addAll(extraArgs);
    try {
      if (extraArgs.contains("--sentinel")) {
        args.add(0, newFile(directory.path().resolve("sentinel.conf")));
      }
      this.running = source.launcher().apply(args);
      awaitReady(running);
    } catch (RuntimeException e) {
      directory.close();
      throw e;
    }
  }

  public static RedisServer start(String... extraArgs) {
    return StartFailure.retryingPortRaces(() -> startOn(Ports.free(), extraArgs));
  }

  /** For a server that starts late or restarts. */
  public static RedisServer startOn(int port, String... extraArgs) {
    return AtExit.close(new RedisServer(port, List.of(extraArgs)));
  }

  /** A cluster of one node that owns every slot, returned once its state is ok. */
  public static RedisServer startClusterNode(String... extraArgs) {
    List<String> args =
        new ArrayList<>(
            List.of("--cluster-enabled", "yes", "--cluster-announce-ip", Ports.LOOPBACK));
    args.addAll(List.of(extraArgs));
    RedisServer node = start(args.toArray(String[]::new));
    try (RawClient client = node.connect()) {
      int password = args.indexOf("--requirepass");
      if (password >= 0) {
        client.text("AUTH", args.get(password + 1));
      }
      Stream<String> slots = IntStream.range(0, SLOTS).mapToObj(String::valueOf);
      client.text(Stream.concat(Stream.of("CLUSTER", "ADDSLOTS"), slots).toArray(String[]::new));
      node.running.await(
          "the cluster was ok", () -> client.text("CLUSTER", "INFO").contains("cluster_state:ok"));
      return node;
    } catch (RuntimeException e) {
      node.close();
      throw e;
    }
  }

  public int port() {
    return port;
  }

  /** As {@code host:port}. */
  public String address() {
    return Ports.LOOPBACK + ":" + port;
  }

  public RawClient connect() {
    return RawClient.connect(port);
  }

  /** The client's address of every connection so far, open or closed. */
  public List<String> accepted() {
    return ACCEPTED.matcher(running.output()).results().map(found -> found.group(1)).toList();
  }

  /** Such as {@code 7.0.15}. For Valkey this is its own version, not the Redis one it claims. */
  public String version() {
    return source.version();
  }

  public boolean isAtLeast(int major, int minor) {
    return source.isAtLeast(major, minor);
  }

  public boolean isValkey() {
    return source.valkey();
  }

  /** Kills the server, and starts it as before, with the files that it left. */
  public synchronized void restart() {
    running.close();
    running = source.launcher().apply(args);
    awaitReady(running);
  }

  /** Kills the server. Its port is free on return. */
  @Override
  public synchronized void close() {
    running.close();
    directory.close();
    AtExit.forget(this);
  }

  // By its own log: a PING could be answered by a stranger that won the port.
  static void awaitReady(Running server) {
    server.await("Redis was ready", () -> READY.matcher(server.output()).find());
  }

  /** Waits for a condition, for as long as this server runs and at most a minute. */
  public void await(String what, BooleanSupplier condition) {
    running.await(what, condition);
  }

  private static String newFile(Path path) {
    try {
      return Files.createFile(path).toString();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
