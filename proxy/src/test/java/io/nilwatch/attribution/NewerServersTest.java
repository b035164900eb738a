package io.nilwatch.attribution;

import static io.nilwatch.Rig.call;
import static io.nilwatch.Rig.patiently;
import static io.nilwatch.Rig.run;
import static io.nilwatch.kit.RawClient.encode;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.nilwatch.Forwarder;
import io.nilwatch.Rig;
import io.nilwatch.kit.RawClient;
import io.nilwatch.kit.RedisServer;
import java.io.IOException;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Where the server under test lacks a feature, a stand-in in front of it plays the part. */
class NewerServersTest {
  private static final String VERSION = "(?<=version\r\n)\\$\\d+\r\n[\\d.]+";

  @RegisterExtension final Rig rig = new Rig();
  private final Records records = new Records(rig);
  private Forwarder standIn;
  private RawClient outsider;
  private RawClient client;

  @BeforeEach
  void startServer() throws IOException {
    standIn = rig.closing(new Forwarder("127.0.0.1", 0, rig.redis().port()));
    outsider = rig.direct();
  }

  private void startProxy(String... login) {
    client = rig.start("--upstream", "127.0.0.1:" + standIn.port()).connect(login);
  }

  private boolean knows(String command) {
    return !call(outsider, "COMMAND INFO " + command).endsWith("-1\r\n");
  }

  /** The stand-in can hold the proxy's tracking back until after the next write. */
  private void watch(String keys) {
    int count = keys.split(" ").length;
    long expected = trackingReads() + (count > 1 ? count : 0);
    run(client, "WATCH " + keys);
    patiently().until(() -> trackingReads() >= expected);
  }

  private long trackingReads() {
    return rig.calls(outsider, "memory|usage") + rig.calls(outsider, "memory");
  }

  private static String posingAsNew(String replies) {
    return replies.replaceAll(VERSION, "\\$5\r\n9.9.9");
  }

  @ParameterizedTest
  @ValueSource(strings = {"SET k v IFEQ x GET", "DELEX k IFEQ x", "DELIFEQ k x"})
  void aFailedConditionalWriteDoesNotTakeTheBlame(String write) {
    run(outsider, "SET k old");
    if (call(outsider, write).startsWith("-")) {
      String same = write.startsWith("SET") ? encode("GET", "k") : encode("DEL", "absent");
      rig.unmonitored();
      standIn.editRequests = requests -> requests.replace(encode(write.split(" ")), same);
    }
    startProxy();
    records.awaitTracker(outsider, client);
    watch("k z");
    assertThat(call(rig.connect(), write)).isIn("$3\r\nold\r\n", ":0\r\n");
    run(outsider, "INCR z");

    assertThat(records.abort(client).verdict()).startsWith("z external_write");
  }

  @Test
  void aWriteThatTheProxyDoesNotKnowIsNotBlamedOnAnOutsider() {
    rig.unmonitored();
    standIn.editRequests = requests -> requests.replace("$4\r\nBUMP\r\n", "$4\r\nINCR\r\n");
    startProxy();
    records.awaitTracker(outsider, client);
    run(client, "WATCH k");
    run(client, "BUMP k");

    assertThat(records.abort(client).verdict()).isEqualTo("k unknown confirmed");
    assertThat(records.loseTo(outsider, client, "k").cause()).isEqualTo("external_write");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aFieldsExpiryIsNotBlamedOnAnOutsider(boolean valkeyPosingAsRedis) {
    if (valkeyPosingAsRedis) {
      assumeTrue(rig.redis().isValkey());
      run(outsider, "CONFIG SET extended-redis-compatibility yes");
    }
    AtomicInteger expired = new AtomicInteger();
    boolean real = knows("HPEXPIRE");
    if (!real) {
      // The new line is as long as the one that it replaces.
      standIn.editReplies =
          replies ->
              posingAsNew(replies).replace("sync_partial_err:0", "expired_subkeys:0" + expired);
    }
    startProxy();
    records.awaitTracker(outsider, client);
    run(outsider, "HSET h stays 1");
    assertThat(causeOfAnOutsideWriteToTheHash()).isEqualTo("external_write");

    for (String keys : new String[] {"h", "a h"}) {
      if (real) {
        expireFieldAfterWatch(keys);
      } else {
        run(outsider, "HSET h goes 1");
        watch(keys);
        run(outsider, "HDEL h goes");
        expired.incrementAndGet();
      }
      assertThat(records.abort(client).verdict()).startsWith("h unknown");
    }
    assertThat(causeOfAnOutsideWriteToTheHash()).isEqualTo("external_write");
  }

  /** Setting the time is a write, so the watch must begin after it and before the expiry. */
  private void expireFieldAfterWatch(String keys) {
    patiently()
        .until(
            () -> {
              run(outsider, "HSET h goes 1", "HPEXPIRE h 300 FIELDS 1 goes");
              run(client, "UNWATCH");
              watch(keys);
              return outsider.text("HEXISTS", "h", "goes").equals("1");
            });
    patiently().until(() -> outsider.text("HLEN", "h").equals("1"));
  }

  private String causeOfAnOutsideWriteToTheHash() {
    run(client, "WATCH h");
    run(outsider, "HINCRBY h stays 1");
    return records.abort(client).cause();
  }

  @Test
  void aUserWhoMayNotAskIsRefusedOnceAndClaimsLess() {
    standIn.editReplies = NewerServersTest::posingAsNew;
    run(outsider, "ACL SETUSER shop on >word ~* +@all -type -info", "HSET h stays 1");
    startProxy("AUTH shop word");
    patiently()
        .until(
            () -> {
              assertThat(causeOfAnOutsideWriteToTheHash()).isEqualTo("unknown");
              return call(outsider, "ACL LOG").contains("\r\ninfo\r\n");
            });
    run(outsider, "ACL LOG RESET");

    assertThat(causeOfAnOutsideWriteToTheHash()).isEqualTo("unknown");
    assertThat(call(outsider, "ACL LOG")).isEqualTo("*0\r\n");
  }

  @Test
  void aServerWhoseFieldsNeverExpireIsNotAsked() {
    RedisServer server = rig.redis();
    String old = server.isValkey() ? "8.0.1" : "7.0.0";
    standIn.editReplies = replies -> replies.replaceAll(VERSION, "\\$5\r\n" + old);
    startProxy();
    records.awaitTracker(outsider, client);
    run(outsider, "HSET h stays 1");

    assertThat(causeOfAnOutsideWriteToTheHash()).isEqualTo("external_write");
    assertThat(rig.calls(outsider, "type")).isZero();
  }

  @Test
  void statisticsThatAreWithheldDoNotRuleOutASwap() {
    standIn.editRequests = requests -> requests.replace("commandstats", "nothingatall");
    startProxy();
    records.awaitTracker(outsider, client);
    for (int i = 0; i < 10; i++) {
      watch("a b");
      run(outsider, "INCR b");
      assertThat(records.abort(client).verdict()).isEqualTo("b external_write probable");
    }
  }
}
