package io.nilwatch.promises;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.nilwatch.Forwarder;
import io.nilwatch.kit.RedisServer;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;

/** A proxy under test, which releases after 10 ms and reaches its server through a slow network. */
final class Subject implements AutoCloseable {
  private final List<String> log = new CopyOnWriteArrayList<>();
  private final Forwarder network;
  private final AutoCloseable proxy;
  private final int port;
  private final int adminPort;

  Subject(Build build, Mode mode, RedisServer server) throws Exception {
    network = new Forwarder(server.port());
    network.splitsReplies = true;
    List<String> flags = new ArrayList<>(mode.flags);
    flags.addAll(List.of("--listen", "127.0.0.1:0", "--admin", "127.0.0.1:0"));
    flags.addAll(List.of("--upstream", "127.0.0.1:" + network.port(), "--release-after", "10ms"));
    Consumer<String> logger = log::add;
    // By reflection, because a patched build's classes are not this test's.
    proxy =
        (AutoCloseable)
            build
                .entry()
                .getMethod("start", Map.class, Consumer.class, String[].class)
                .invoke(null, Map.of(), logger, flags.toArray(String[]::new));
    port = portOf("address");
    adminPort = portOf("adminAddress");
  }

  private int portOf(String getter) throws ReflectiveOperationException {
    return ((InetSocketAddress) proxy.getClass().getMethod(getter).invoke(proxy)).getPort();
  }

  int port() {
    return port;
  }

  void setLag(int micros) {
    network.lagMicros = micros;
  }

  /** The sum of the counter's series that have this text among their labels. */
  long count(String counter, String label) {
    URI metrics = URI.create("http://127.0.0.1:" + adminPort + "/metrics");
    try (InputStream page = metrics.toURL().openStream()) {
      return new String(page.readAllBytes(), UTF_8)
          .lines()
          .filter(line -> line.startsWith("nilwatch_" + counter + "_total") && line.contains(label))
          .map(line -> (long) Double.parseDouble(line.substring(line.lastIndexOf(' '))))
          .reduce(Long::sum)
          .orElseThrow();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  long count(String counter) {
    return count(counter, "");
  }

  String log() {
    return String.join("\n", log);
  }

  @Override
  public void close() throws Exception {
    try (network) {
      proxy.close();
    }
  }
}
