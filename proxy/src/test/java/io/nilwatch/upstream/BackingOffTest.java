package io.nilwatch.upstream;

import static io.nilwatch.Rig.COMMITTED;
import static io.nilwatch.Rig.NIL;
import static io.nilwatch.Rig.patiently;
import static io.nilwatch.Rig.transaction;
import static io.nilwatch.kit.RawClient.encode;
import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.Forwarder;
import io.nilwatch.Rig;
import io.nilwatch.kit.RawClient;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What cannot work is not tried at a steady rate. Each server is a stand-in: an edited Redis. */
class BackingOffTest {
  @RegisterExtension final Rig rig = new Rig().unmonitored();
  private final AtomicInteger asked = new AtomicInteger();
  private Forwarder standIn;

  @BeforeEach
  void openStandIn() throws IOException {
    standIn = rig.closing(new Forwarder(rig.redis().port()));
  }

  private void start(String counted, UnaryOperator<String> edit) {
    standIn.editRequests =
        bytes -> {
          asked.addAndGet(bytes.contains(counted) ? 1 : 0);
          return edit.apply(bytes);
        };
    rig.startReleasing("--upstream", standIn.address());
  }

  /** Never holds while something is tried four times a second. */
  private void awaitAPause() {
    patiently().until(() -> asked.get() > 0);
    patiently()
        .atMost(Duration.ofSeconds(20))
        .during(Duration.ofMillis(700))
        .until(() -> asked.getAndSet(0) == 0);
  }

  private void assertStillGuarded(RawClient client) {
    rig.direct("SET k theirs");
    assertThat(transaction(client, "SET k mine")).isEqualTo(NIL);
    assertThat(rig.count("windows_released_total")).isZero();
  }

  @Test
  void aStandInForDragonflyIsAskedOnceAndTheLogSaysSoOnce() {
    standIn.editReplies = bytes -> bytes.replace("run_id:", "no_one:");
    start(encode("INFO", "server"), bytes -> bytes.replace("\nCOMMAND\r", "\nUNKNOWN\r"));
    RawClient client = rig.connect("WATCH k");
    awaitAPause();
    rig.connect("WATCH other");
    rig.awaitCount("windows_left_in_place_total{reason=\"refused", 1);

    assertThat(asked).hasValue(0);
    assertThat(rig.awaitLogged("stay in place"))
        .singleElement()
        .asString()
        .contains("run_id")
        .doesNotContain("Grant");
    assertStillGuarded(client);
  }

  @Test
  void anErrorThatMayPassIsMetWithGrowingPauses() {
    standIn.editReplies = bytes -> bytes.replace("$5\r\nlater\r\n", "-TRYLATER not now\r\n");
    String info = encode("INFO", "server");
    start(info, bytes -> bytes.replace(info, encode("ECHO", "later")));
    RawClient client = rig.connect("WATCH k");
    awaitAPause();

    standIn.editRequests = UnaryOperator.identity();
    rig.awaitCount("windows_released_total", 1);
    assertThat(transaction(client, "SET k 1")).isEqualTo(COMMITTED);
  }

  @Test
  void soIsAWatchThatASideConnectionCannotMake() {
    String watch = encode("WATCH", "k");
    standIn.editReplies = bytes -> bytes.replace("$5\r\nlater\r\n", "-TRYAGAIN not now\r\n");
    start(
        watch,
        bytes -> bytes.equals(watch) ? bytes : bytes.replace(watch, encode("ECHO", "later")));
    RawClient client = rig.connect("WATCH k");
    awaitAPause();
    assertStillGuarded(client);
  }

  @Test
  @EnabledIfSystemProperty(named = "nilwatch.long", matches = "true")
  void soIsATrackerThatCannotBeSetUp() {
    String tracking = encode("CLIENT", "TRACKING", "ON", "OPTOUT");
    standIn.editReplies = bytes -> bytes.replace("$5\r\nlater\r\n", "-TRYLATER not now\r\n");
    start(tracking, bytes -> bytes.replace(tracking, encode("ECHO", "later")));
    RawClient client = rig.connect();
    patiently().until(() -> asked.get() > 0);
    patiently()
        .atMost(Duration.ofSeconds(20))
        .during(Duration.ofMillis(700))
        .until(() -> client.call("HELLO", "2").startsWith("*") && asked.getAndSet(0) == 0);
  }

  @Test
  @EnabledIfSystemProperty(named = "nilwatch.long", matches = "true")
  void soIsAServerThatHangsUpOnDiscovery() {
    String test = encode("EXEC", "aborted-by-nilwatch");
    standIn.editRequests =
        bytes -> {
          asked.addAndGet(bytes.contains(test) ? 1 : 0);
          return bytes.replace(encode("COMMAND") + test, encode("QUIT"));
        };
    rig.startUnready("--upstream", standIn.address());
    awaitAPause();
  }
}
