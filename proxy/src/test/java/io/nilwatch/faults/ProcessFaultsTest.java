package io.nilwatch.faults;

import static io.nilwatch.Rig.patiently;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import io.nilwatch.Rig;
import io.nilwatch.app.Main;
import io.nilwatch.kit.ChildProcess;
import io.nilwatch.kit.Ports;
import io.nilwatch.kit.ProxyProcess;
import io.nilwatch.kit.RawClient;
import io.nilwatch.kit.Usage;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.spi.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

class ProcessFaultsTest {
  private static final int DESCRIPTORS = 256;

  @RegisterExtension final Rig rig = new Rig();

  @Test
  void aKilledProxyLosesNoUpdateAndLeavesNothingInRedis() {
    ProxyProcess proxy =
        rig.closing(SmallProxy.start(rig.redis().port(), "--release-after", "10ms"));
    Counters counters = rig.closing(new Counters(proxy.port()));
    patiently().until(() -> SmallProxy.count(proxy, "windows_resumed_total") > 0);
    proxy.close();
    RawClient admin = rig.direct();
    patiently().until(() -> admin.text("CLIENT", "LIST").lines().count() == 1);
    patiently().until(() -> counters.hasSeen(Counters.DROPPED));
    counters.port = rig.startReleasing().port();
    counters.awaitProgress();
    assertThat(counters.assertNoUpdateIsLost(admin)).isNotNegative();
  }

  @Test
  void aCollectorThatHangsCostsOnlySpansUntilItIsBack() throws IOException {
    AtomicInteger status = new AtomicInteger();
    HttpServer collector =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    collector.createContext(
        "/",
        exchange -> {
          if (status.get() != 0) {
            exchange.getRequestBody().readAllBytes();
            exchange.sendResponseHeaders(status.get(), -1);
            exchange.close();
          }
        });
    collector.start();
    rig.closing(() -> collector.stop(0));
    Map<String, String> environment =
        Map.of(
            "OTEL_EXPORTER_OTLP_ENDPOINT", "http://127.0.0.1:" + collector.getAddress().getPort(),
            "OTEL_EXPORTER_OTLP_TIMEOUT", "1000",
            "OTEL_BSP_SCHEDULE_DELAY", "50");
    ProxyProcess proxy = rig.closing(ProxyProcess.start(rig.redis().port(), environment));
    Counters counters = rig.closing(new Counters(proxy.port()));
    patiently().until(() -> SmallProxy.count(proxy, "spans_dropped_total") > 0);
    counters.awaitProgress();
    status.set(200);
    patiently().until(() -> SmallProxy.count(proxy, "spans_exported_total") > 0);
    assertThat(counters.assertNoUpdateIsLost(rig.direct())).isZero();
    assertThat(counters.hasSeen(Counters.DROPPED)).isFalse();
    SmallProxy.assertQuiet(proxy.output());
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void withNoDescriptorLeftOldClientsAreServedAndNewOnesOnceThereAreSome(@TempDir Path directory)
      throws Exception {
    int port = Ports.free();
    int adminPort = Ports.free();
    ChildProcess proxy = startWithFewDescriptors(directory, port, adminPort);
    Counters counters = rig.closing(new Counters(port));
    List<RawClient> crowd = new ArrayList<>();
    for (int i = 0; i < DESCRIPTORS; i++) {
      crowd.add(rig.closing(RawClient.connect(port)));
    }
    // Clients take two each, so an odd one may be left over for the admin port to take.
    patiently()
        .until(
            () -> {
              crowd.add(rig.closing(RawClient.connect(adminPort)));
              crowd.add(rig.closing(RawClient.connect(port)));
              return proxy.output().split("Cannot accept connections").length == 3;
            });
    counters.awaitProgress();
    assertThat(counters.assertNoUpdateIsLost(rig.direct())).isZero();
    assertThat(counters.hasSeen(Counters.DROPPED)).isFalse();
    assertRests(proxy);
    assertThat(Usage.descriptorsOf(proxy.pid())).isGreaterThan(DESCRIPTORS - 20);

    crowd.forEach(RawClient::close);
    rig.closing(new Counters(port)).assertNoUpdateIsLost(rig.direct());
    RawClient http = rig.closing(RawClient.connect(adminPort));
    http.sendRaw("GET /healthz HTTP/1.1\r\nConnection: close\r\n\r\n");
    assertThat(http.readToEnd()).startsWith("HTTP/1.1 200");
    SmallProxy.assertQuiet(proxy.output());
    assertThat(proxy.output().lines().filter(line -> line.contains("Cannot"))).hasSizeBetween(2, 4);
  }

  /** From a jar, as shipped: a class in a directory takes a descriptor to load. */
  private ChildProcess startWithFewDescriptors(Path directory, int port, int adminPort)
      throws Exception {
    Path classes = Path.of(Main.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    String jar = directory.resolve("proxy.jar").toString();
    ToolProvider.findFirst("jar")
        .orElseThrow()
        .run(System.out, System.err, "cf", jar, "-C", classes.toString(), ".");
    List<String> command =
        new ArrayList<>(List.of("sh", "-c", "ulimit -n " + DESCRIPTORS + " && exec \"$@\"", "sh"));
    command.addAll(ProxyProcess.command());
    int classPath = command.indexOf("-cp") + 1;
    command.set(classPath, jar + File.pathSeparator + command.get(classPath));
    command.addAll(List.of("--listen", "127.0.0.1:" + port, "--admin", "127.0.0.1:" + adminPort));
    command.addAll(List.of("--upstream", rig.redis().address(), "--release-after", "10ms"));
    ChildProcess proxy =
        rig.closing(ChildProcess.start(command, Map.of("OTEL_TRACES_EXPORTER", "none")));
    patiently().until(() -> proxy.output().contains("Connected to"));
    return proxy;
  }

  /** A loop that spins is always running or waiting for a core, however busy the machine is. */
  private static void assertRests(ChildProcess proxy) {
    patiently()
        .untilAsserted(
            () -> {
              long before = nanosAwake(proxy);
              long start = System.nanoTime();
              Thread.sleep(500);
              long slept = System.nanoTime() - start;
              assertThat(nanosAwake(proxy) - before).isLessThan(slept / 4);
            });
  }

  private static long nanosAwake(ChildProcess proxy) throws IOException {
    for (File thread : new File("/proc/" + proxy.pid() + "/task").listFiles()) {
      if (Files.readString(thread.toPath().resolve("comm")).startsWith("nilwatch-relay")) {
        String[] times = Files.readString(thread.toPath().resolve("schedstat")).split(" ");
        return Long.parseLong(times[0]) + Long.parseLong(times[1]);
      }
    }
    throw new AssertionError("no event loop");
  }
}
