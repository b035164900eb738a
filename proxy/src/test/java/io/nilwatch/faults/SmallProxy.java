package io.nilwatch.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.kit.ProxyProcess;
import io.nilwatch.kit.Usage;
import io.nilwatch.telemetry.Scrape;
import java.util.Map;

/**
 * The proxy as a process with 64 MiB of heap and 16 MiB of direct memory. Under {@code
 * bin/test-deploy memory}, it has what its launcher derives from a container of 256 MiB.
 */
final class SmallProxy {
  static final long SOCKET_BYTES =
      (System.getProperty(ProxyProcess.LAUNCHER) == null ? 8 : 32) << 20;

  private SmallProxy() {}

  static ProxyProcess start(int upstreamPort, String... flags) {
    String options =
        "-Xmx64m -XX:MaxDirectMemorySize=16m -XX:+UseSerialGC -XX:+ExitOnOutOfMemoryError ";
    return ProxyProcess.start(
        upstreamPort, Map.of("JAVA_TOOL_OPTIONS", options + Usage.JVM_FLAGS), flags);
  }

  static long count(ProxyProcess proxy, String metric) {
    return (long) new Scrape(proxy.get("/metrics")).sum("nilwatch_" + metric);
  }

  static void assertQuiet(String log) {
    assertThat(log).doesNotContain("\tat ", "Exception", "OutOfMemoryError:", " ERROR ");
  }
}
