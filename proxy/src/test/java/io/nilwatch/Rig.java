package io.nilwatch;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.awaitility.Awaitility.await;
import static org.junit.platform.commons.support.ReflectionSupport.findMethod;
import static org.junit.platform.commons.support.ReflectionSupport.invokeMethod;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import io.nilwatch.app.Nilwatch;
import io.nilwatch.kit.RawClient;
import io.nilwatch.kit.RedisServer;
import io.nilwatch.telemetry.Collector;
import io.nilwatch.telemetry.Scrape;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Method;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * A fresh Redis and a proxy in front of it for each test, which fails if the proxy saw a bug or
 * sent a command that the manual does not list.
 */
public final class Rig implements AfterEachCallback, AutoCloseable {
  public static final String OK = "+OK\r\n";
  public static final String QUEUED = "+QUEUED\r\n";
  public static final String NIL = "*-1\r\n";
  public static final String COMMITTED = "*1\r\n+OK\r\n";

  public final List<String> log = new CopyOnWriteArrayList<>();
  public final Map<String, String> environment = new HashMap<>();
  private final Deque<AutoCloseable> opened = new ArrayDeque<>();
  private RedisServer redis;
  private Class<?> build = Nilwatch.class;
  private AutoCloseable proxy;
  private boolean monitored = true;
  private CommandAudit audit;

  public static ConditionFactory patiently() {
    return await()
        .atMost(Duration.ofMinutes(1))
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(10));
  }

  /** Sends a command written as in redis-cli, without quoting. */
  public static String call(RawClient client, String command) {
    return client.call(command.split(" "));
  }

  /** Runs commands that must succeed. */
  public static void run(RawClient client, String... commands) {
    for (String command : commands) {
      assertThat(call(client, command)).as(command).doesNotStartWith("-");
    }
  }

  /** The reply to the EXEC. Only the proxy may refuse a command before it. */
  public static String transaction(RawClient client, String... commands) {
    assertThat(client.call("MULTI")).isEqualTo(OK);
    for (String command : commands) {
      assertThat(call(client, command))
          .as(command)
          .matches("(?s)\\+QUEUED\r\n|-EXECABORT Transaction discarded by nilwatch.*");
    }
    return client.call("EXEC");
  }

  /** One attempt that the rival spoils. */
  public static void lose(RawClient client, RawClient rival, String key, String value) {
    client.call("WATCH", key);
    client.call("GET", key);
    rival.call("SET", key, value);
    assertThat(write(client, key, value)).isEqualTo(NIL);
  }

  public static void win(RawClient client, String key) {
    client.call("WATCH", key);
    assertThat(write(client, key, "won")).isEqualTo(COMMITTED);
  }

  /** A transaction of one SET, for a key or value of any bytes. */
  public static String write(RawClient client, String key, String value) {
    client.call("MULTI");
    client.call("SET", key, value);
    return client.call("EXEC");
  }

  /** Starts this class, which may be another loader's, in place of {@link Nilwatch}. */
  public Rig running(Class<?> entry) {
    build = entry;
    return this;
  }

  /** For a test that MONITOR would disturb or slow down, or that edits what the proxy sends. */
  public Rig unmonitored() {
    monitored = false;
    return this;
  }

  public Rig exportingTo(Collector collector) {
    environment.putAll(collector.environment());
    return this;
  }

  public <T extends AutoCloseable> T closing(T resource) {
    opened.push(resource);
    return resource;
  }

  public Rig on(RedisServer server) {
    redis = closing(server);
    return this;
  }

  /** For a server that outlives the test. */
  public Rig borrowing(RedisServer server) {
    redis = server;
    return this;
  }

  public RedisServer redis() {
    return redis == null ? on(RedisServer.start()).redis : redis;
  }

  /** Unless the flags say otherwise, no watch is released however slow the machine is. */
  public Rig start(String... flags) {
    startUnready(flags);
    patiently().until(() -> get("/readyz").startsWith("HTTP/1.1 200"));
    return this;
  }

  public void stopProxy() {
    opened.remove(proxy);
    assertThatCode(proxy::close).doesNotThrowAnyException();
    proxy = null;
  }

  public Rig startUnready(String... flags) {
    List<String> all = new ArrayList<>(List.of("--admin", "127.0.0.1:0"));
    all.addAll(List.of(flags));
    if (!all.contains("--listen")) {
      all.addAll(List.of("--listen", "127.0.0.1:0"));
    }
    if (!all.contains("--upstream")) {
      all.addAll(List.of("--upstream", redis().address()));
    }
    if (!all.contains("--release-after")) {
      all.addAll(List.of("--release-after", "1h"));
    }
    if (monitored && audit == null && redis != null) {
      audit = new CommandAudit(redis);
    }
    Consumer<String> logger = log::add;
    Method start =
        findMethod(build, "start", Map.class, Consumer.class, String[].class).orElseThrow();
    try {
      proxy =
          closing(
              (AutoCloseable)
                  invokeMethod(start, null, environment, logger, all.toArray(String[]::new)));
    } catch (Exception e) {
      if (e instanceof IOException cannotListen) {
        throw new UncheckedIOException(cannotListen);
      }
      throw e;
    }
    return this;
  }

  /** Starts with the shortest release-after. */
  public Rig startReleasing(String... flags) {
    List<String> all = new ArrayList<>(List.of("--release-after", "10ms"));
    all.addAll(List.of(flags));
    return start(all.toArray(String[]::new));
  }

  /** For a client of the test's own making, whose commands cannot be told from the proxy's. */
  public int port() {
    CommandAudit.onUnknownClient();
    return portOf("address");
  }

  private int portOf(String getter) {
    return ((InetSocketAddress) invokeMethod(findMethod(build, getter).orElseThrow(), proxy))
        .getPort();
  }

  public String admin() {
    return "127.0.0.1:" + portOf("adminAddress");
  }

  public RawClient connect(String... setUp) {
    RawClient client = closing(RawClient.connect(portOf("address")));
    run(client, setUp);
    return client;
  }

  public RawClient direct(String... setUp) {
    RawClient client = closing(redis().connect());
    run(client, setUp);
    return client;
  }

  /** Runs the commands and then waits until one more window has been released. */
  public void linger(RawClient client, String... commands) {
    long before = count("windows_released_total");
    run(client, commands);
    awaitCount("windows_released_total", before + 1);
  }

  /** The sum of the series that start so, after {@code nilwatch_}. */
  public long count(String metric) {
    return (long) new Scrape(get("/metrics")).sum("nilwatch_" + metric);
  }

  public void awaitCount(String metric, long atLeast) {
    patiently()
        .untilAsserted(() -> assertThat(count(metric)).as(metric).isGreaterThanOrEqualTo(atLeast));
  }

  /** The lines that have this text, once there is one: another thread writes the log. */
  public List<String> awaitLogged(String text) {
    return patiently()
        .until(
            () -> log.stream().filter(line -> line.contains(text)).toList(),
            lines -> !lines.isEmpty());
  }

  public JsonObject lastConflict() {
    return awaitList("/api/conflicts", 1).get(0);
  }

  public List<JsonObject> awaitList(String path, int size) {
    return patiently().until(() -> list(path), all -> all.size() >= size);
  }

  public List<JsonObject> list(String path) {
    return JsonParser.parseString(get(path).split("\r\n\r\n", 2)[1])
        .getAsJsonArray()
        .asList()
        .stream()
        .map(JsonElement::getAsJsonObject)
        .toList();
  }

  /** In OpenMetrics, which has the exemplars. */
  public Scrape metrics() {
    return new Scrape(get("/metrics", "Accept: application/openmetrics-text"));
  }

  /** The whole response. */
  public String get(String path) {
    return get(path, "Connection: close");
  }

  private String get(String path, String header) {
    try (RawClient http = RawClient.connect(portOf("adminAddress"))) {
      http.sendRaw("GET " + path + " HTTP/1.1\r\n" + header + "\r\n\r\n");
      return http.readToEnd();
    }
  }

  /** How often Redis has run a command, by its lower-case name. */
  public long calls(RawClient admin, String command) {
    return admin
        .text("INFO", "commandstats")
        .lines()
        .filter(line -> line.startsWith("cmdstat_" + command + ":"))
        .mapToLong(line -> Long.parseLong(line.split("[=,]")[1]))
        .sum();
  }

  /** The lines of CLIENT LIST for the proxy's side connections. */
  public List<String> sides(RawClient admin) {
    return admin
        .text("CLIENT", "LIST")
        .lines()
        .filter(line -> line.contains("name=nilwatch-side "))
        .toList();
  }

  @Override
  public void afterEach(ExtensionContext context) throws Exception {
    close();
  }

  @Override
  public void close() throws Exception {
    try {
      if (audit != null) {
        audit.check();
      }
      if (proxy != null) {
        assertThat(metrics().series("nilwatch_internal_errors_total"))
            .as("internal errors: %s", log)
            .isNotEmpty()
            .allMatch(series -> series.endsWith(" 0.0"));
      }
    } finally {
      while (!opened.isEmpty()) {
        opened.pop().close();
      }
    }
  }
}
