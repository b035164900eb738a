package io.nilwatch.faults;

import static io.nilwatch.Rig.COMMITTED;
import static io.nilwatch.Rig.NIL;
import static io.nilwatch.Rig.patiently;
import static io.nilwatch.Rig.run;
import static io.nilwatch.Rig.transaction;
import static io.nilwatch.kit.RawClient.encode;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.Rig;
import io.nilwatch.kit.ProxyProcess;
import io.nilwatch.kit.RawClient;
import io.nilwatch.kit.RedisServer;
import io.nilwatch.kit.Usage;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What many connections leave in a small heap, and in the kernel. */
@Timeout(600)
class RetentionTest {
  private static final int MIB = 1 << 20;
  private static final String LONG = "k".repeat(8000);

  private static RedisServer redis;
  private static ProxyProcess proxy;

  @RegisterExtension final Rig rig = new Rig().borrowing(redis);

  @BeforeAll
  static void start() {
    redis = RedisServer.start();
    proxy = SmallProxy.start(redis.port());
  }

  @AfterAll
  static void stop() {
    try (RedisServer server = redis;
        ProxyProcess process = proxy) {
      SmallProxy.assertQuiet(process.output());
    }
  }

  private RawClient connect() {
    return rig.closing(proxy.connect());
  }

  private static String[] command(String name, String prefix, int keys) {
    return Stream.concat(Stream.of(name), IntStream.range(0, keys).mapToObj(i -> prefix + i))
        .toArray(String[]::new);
  }

  @Test
  void aHeapTooSmallForMaxConnectionsLowersTheLimitAndSaysSo() {
    assertThat(proxy.output())
        .containsPattern("up to [23]\\d{3} connections, as the heap has no room");
  }

  /** Each of the four kinds would take over 20 MiB if it were all kept. */
  @Test
  void longKeysOfEndedWorkAreNotKeptWithoutBound() {
    RawClient outsider = rig.direct();
    for (int i = 0; i < 180; i++) {
      String prefix = i + LONG;
      RawClient aborted = connect();
      aborted.call(command("WATCH", prefix, 16));
      outsider.call("SET", prefix + 0, "theirs");
      assertThat(transaction(aborted, "SET mine 1")).isEqualTo(NIL);

      RawClient sampled = connect();
      sampled.call("WATCH", "sampled");
      sampled.call(command("MGET", prefix, 16));

      RawClient refused = connect();
      refused.call("SUBSCRIBE", "news");
      assertThat(refused.call(command("WATCH", prefix, 16))).startsWith("-ERR");

      try (RawClient closed = proxy.connect()) {
        closed.call(command("WATCH", prefix, 16));
      }
    }
    RawClient guarded = connect();
    run(guarded, "WATCH late");
    run(outsider, "SET late theirs");
    assertThat(transaction(guarded, "SET mine 1")).isEqualTo(NIL);
    run(guarded, "WATCH late");
    assertThat(transaction(guarded, "SET mine 1")).isEqualTo(COMMITTED);
    patiently().untilAsserted(() -> assertThat(Usage.of(proxy.pid()).heap()).isLessThan(34 * MIB));
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void stalledReadersHoldLittleInTheKernelAndThoseThatStayGetEveryByte() throws IOException {
    int length = 2 * MIB;
    rig.direct().text("SET", "large", "v".repeat(length));
    String closed = "connections_closed_total{cause=\"out_of_memory\"}";
    Socket modest = rig.closing(new Socket());
    modest.setReceiveBufferSize(4096);
    modest.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), proxy.port()));
    modest.setSoTimeout(60_000);
    modest.getOutputStream().write(encode("GETRANGE", "large", "1", "40000").getBytes(ISO_8859_1));
    patiently().until(() -> hasInput(modest));
    List<Socket> readers = new ArrayList<>();
    for (int i = 0; i < 40; i++) {
      Socket reader = rig.closing(new Socket(InetAddress.getLoopbackAddress(), proxy.port()));
      reader.setSoTimeout(60_000);
      reader.getOutputStream().write(encode("GET", "large").getBytes(ISO_8859_1));
      readers.add(reader);
    }
    patiently().until(() -> readers.stream().allMatch(RetentionTest::hasInput));
    patiently()
        .untilAsserted(() -> assertThat(queuedInKernel()).isBetween(1L, SmallProxy.SOCKET_BYTES));

    int whole = ("$" + length + "\r\n\r\n").length() + length;
    long served = readers.stream().filter(reader -> reads(reader, whole)).count();
    assertThat(reads(modest, 40_000)).as("the longest stalled, which holds little").isTrue();
    assertThat(served).isPositive().isEqualTo(readers.size() - SmallProxy.count(proxy, closed));
  }

  private static boolean hasInput(Socket reader) {
    try {
      return reader.getInputStream().available() > 0;
    } catch (IOException reset) {
      return true;
    }
  }

  private static boolean reads(Socket reader, int bytes) {
    try {
      return reader.getInputStream().readNBytes(bytes).length == bytes;
    } catch (IOException reset) {
      return false;
    }
  }

  /** What the proxy has yet to send to its clients, and to read from Redis. */
  private static long queuedInKernel() throws IOException {
    long bytes = 0;
    for (String table : List.of("tcp", "tcp6")) {
      Path file = Path.of("/proc/net", table);
      for (String line : Files.exists(file) ? Files.readAllLines(file) : List.<String>of()) {
        String[] fields = line.strip().split(" +");
        if (fields[1].endsWith(":%04X".formatted(proxy.port()))) {
          bytes += Long.parseLong(fields[4].split(":")[0], 16);
        } else if (fields[2].endsWith(":%04X".formatted(redis.port()))) {
          bytes += Long.parseLong(fields[4].split(":")[1], 16);
        }
      }
    }
    return bytes;
  }
}
