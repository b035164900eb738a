package io.nilwatch.kit;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The proxy as a child process on free loopback ports. It runs from this JVM's class path when the
 * proxy is on it, as in the proxy's own tests, and otherwise through {@code bin/nilwatch}. It
 * exports traces only to an endpoint that the caller names.
 */
public final class ProxyProcess implements AutoCloseable {
  /** A system property that names a program to start in the proxy's place. */
  public static final String LAUNCHER = "nilwatch.launcher";

  private static final String MAIN = "io.nilwatch.app.Main";
  private static final HttpClient HTTP =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  private final int port = Ports.free();
  private final int adminPort = Ports.free();
  private final TemporaryDirectory state = TemporaryDirectory.create("nilwatch-state-");
  private final List<String> command = new ArrayList<>(command());
  private final Map<String, String> environment;
  private volatile ChildProcess process;

  private ProxyProcess(int upstreamPort, Map<String, String> environment, String... flags) {
    command.addAll(List.of("--listen", Ports.LOOPBACK + ":" + port));
    command.addAll(List.of("--admin", Ports.LOOPBACK + ":" + adminPort));
    command.addAll(List.of("--upstream", Ports.LOOPBACK + ":" + upstreamPort));
    command.addAll(List.of(flags));
    this.environment = exportingOnlyIfAsked(environment);
    this.environment.putIfAbsent("NILWATCH_STATE_DIR", state.path().toString());
    process = ChildProcess.start(command, this.environment);
  }

  /** Whatever listens on the default collector's address is none of a test's business. */
  private static Map<String, String> exportingOnlyIfAsked(Map<String, String> environment) {
    Map<String, String> variables = new HashMap<>(environment);
    if (variables.keySet().stream().noneMatch(name -> name.matches("OTEL_EXPORTER_.*ENDPOINT"))) {
      variables.putIfAbsent("OTEL_TRACES_EXPORTER", "none");
    }
    return variables;
  }

  /** Returns once {@code /readyz} says that the proxy is ready. */
  public static ProxyProcess start(int upstreamPort, String... flags) {
    return start(upstreamPort, Map.of(), flags);
  }

  public static ProxyProcess start(
      int upstreamPort, Map<String, String> environment, String... flags) {
    return startUntil("/readyz", upstreamPort, environment, flags);
  }

  /** Returns once {@code /healthz} answers, for a proxy whose Redis is not there yet. */
  public static ProxyProcess startUnready(int upstreamPort, String... flags) {
    return startUntil("/healthz", upstreamPort, Map.of(), flags);
  }

  /** The command that starts the proxy, without flags. */
  public static List<String> command() {
    String launcher = System.getProperty(LAUNCHER);
    if (launcher != null) {
      return List.of(launcher);
    }
    if (ProxyProcess.class.getResource("/" + MAIN.replace('.', '/') + ".class") == null) {
      return List.of(Programs.script("nilwatch"));
    }
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    // A class path has neither the jar's manifest nor config/jvm.options.
    return List.of(
        java,
        "-XX:TieredStopAtLevel=1",
        "-XX:+UseSerialGC",
        "--enable-native-access=ALL-UNNAMED",
        "--add-opens=java.base/java.nio=ALL-UNNAMED",
        "-Dio.netty.tryReflectionSetAccessible=true",
        "-cp",
        System.getProperty("java.class.path"),
        MAIN);
  }

  private static ProxyProcess startUntil(
      String probe, int upstreamPort, Map<String, String> environment, String... flags) {
    return StartFailure.retryingPortRaces(
        () -> {
          ProxyProcess proxy = new ProxyProcess(upstreamPort, environment, flags);
          proxy.process.await(probe + " answered 200", () -> proxy.answers(probe));
          return proxy;
        });
  }

  public int port() {
    return port;
  }

  public int adminPort() {
    return adminPort;
  }

  public long pid() {
    return process.pid();
  }

  public RawClient connect() {
    return RawClient.connect(port);
  }

  /** The body of a page on the admin port. Throws unless the status is 200. */
  public String get(String path) {
    HttpResponse<String> response = request(path);
    if (response.statusCode() != 200) {
      throw new IllegalStateException(path + ": " + response.statusCode() + " " + response.body());
    }
    return response.body();
  }

  /** The sum of the series that start so, after {@code nilwatch_}. */
  public long count(String metric) {
    return get("/metrics")
        .lines()
        .filter(line -> line.startsWith("nilwatch_" + metric))
        .mapToLong(line -> (long) Double.parseDouble(line.substring(line.lastIndexOf(' '))))
        .sum();
  }

  public int status(String path) {
    return request(path).statusCode();
  }

  /** Standard output and standard error so far. */
  public String output() {
    return process.output();
  }

  /** Waits, for a minute at most, until the proxy has logged this. */
  public void awaitOutput(String text) {
    process.await("it logged \"" + text + "\"", () -> output().contains(text));
  }

  /** Sends SIGTERM and returns at once. */
  public void terminate() {
    process.terminate();
  }

  /** Waits for the proxy to end, and returns its exit status. */
  public int awaitExit() {
    return process.awaitExit(Duration.ofMinutes(1));
  }

  /** Sends SIGTERM, waits for the proxy to end, and returns its exit status. */
  public int stop() {
    terminate();
    return awaitExit();
  }

  /** Sends SIGKILL, and waits for the proxy to end. */
  public void kill() {
    process.close();
  }

  /** Kills the proxy if it is running, and starts it as before, on the same ports. */
  public void restart() {
    kill();
    process = ChildProcess.start(command, environment);
    process.await("/readyz answered 200", () -> answers("/readyz"));
  }

  @Override
  public void close() {
    kill();
    state.close();
  }

  private boolean answers(String path) {
    try {
      return status(path) == 200;
    } catch (UncheckedIOException notListening) {
      return false;
    }
  }

  private HttpResponse<String> request(String path) {
    URI uri = URI.create("http://" + Ports.LOOPBACK + ":" + adminPort + path);
    try {
      return HTTP.send(
          HttpRequest.newBuilder(uri).timeout(Duration.ofSeconds(20)).build(),
          HttpResponse.BodyHandlers.ofString());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException(e);
    }
  }
}
