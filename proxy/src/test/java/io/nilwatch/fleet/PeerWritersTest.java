package io.nilwatch.fleet;

import static io.nilwatch.Rig.call;
import static io.nilwatch.Rig.patiently;
import static io.nilwatch.Rig.run;
import static io.nilwatch.Rig.transaction;
import static io.nilwatch.fleet.Pods.eventually;
import static io.nilwatch.fleet.Pods.lose;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.google.gson.JsonObject;
import io.nilwatch.Rig;
import io.nilwatch.kit.ProxyProcess;
import io.nilwatch.kit.RawClient;
import io.nilwatch.kit.RedisServer;
import io.nilwatch.telemetry.Collector;
import java.io.IOException;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PeerWritersTest {
  @RegisterExtension final Pods pods = new Pods();
  private Rig checkout;
  private Rig stock;
  private RawClient client;
  private RawClient writer;
  private RawClient outsider;

  @BeforeEach
  void start() {
    assumeTrue(pods.servers.redis().isAtLeast(7, 0));
    checkout = pods.start("checkout");
    stock = pods.start("stock");
    client = checkout.connect();
    writer = stock.connect("CLIENT SETNAME importer");
    outsider = pods.servers.direct();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          SET k 1                  | SET confirmed
          SET k 1 EX 100           | SET confirmed
          MULTI;SET z 1;INCR k;EXEC | INCR confirmed
          MSET z 1 k 2             | MSET confirmed
          SET k 1;DEL k;EXISTS k   | SET confirmed
          SET k 1;GET k;SADD s 1;SADD s 1 | SET confirmed
          """)
  void namesTheInstanceClientAndCommand(String commands, String expected) {
    JsonObject record =
        eventually(
            "k peer_write stock-1 importer " + expected,
            () -> lose(checkout, client, "k", () -> run(writer, commands.split(";"))));
    assertThat(record.toString())
        .contains("\"instance\":\"checkout-1\",\"service\":\"checkout\"", "\"service\":\"stock\"")
        .contains("\"name\":\"checkout\"", "127.0.0.1:" + writer.localPort());
    checkout.awaitLogged("writer_instance=\"stock-1\"");
  }

  @Test
  void aScriptIsNamedButNotConfirmedAndAnUnnamedClientGoesByItsService() {
    RawClient unnamed = stock.connect();
    Runnable script = () -> unnamed.call("EVAL", "redis.call('INCR', KEYS[1])", "1", "k");
    eventually(
        "k peer_write stock-1 stock EVAL probable", () -> lose(checkout, client, "k", script));
  }

  @Test
  void aPeersAnswerNamesTheKeyWithNoHelpFromRedis() {
    Rig quiet = pods.start("quiet", "--no-attribution");
    RawClient owner = quiet.connect();
    JsonObject record =
        eventually(
            "b peer_write stock-1 importer INCR confirmed",
            () -> lose(quiet, owner, "a b c", () -> run(writer, "INCR b")));
    assertThat(record.get("certainty").getAsString()).isEqualTo("confirmed");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"SET k 2 NX", "SETNX k 2", "PERSIST k", "SELECT 1;SET k 1;SELECT 0", "SET kk 1"})
  void aWriteThatDidNotChangeTheKeyLeavesItToTheOutsider(String decoy) {
    Runnable spoil =
        () -> {
          run(outsider, "SET k 1");
          run(writer, decoy.split(";"));
          call(writer, "LPUSH k wrong-type");
        };
    eventually(
        "k external_write all",
        () -> {
          JsonObject record = lose(checkout, client, "k", spoil);
          assertThat(record.get("writer").isJsonNull()).as("%s", record).isTrue();
          return record;
        });
  }

  @Test
  void writesJustBeforeAndAfterTheWindowAreNeverConfirmed() {
    for (int i = 0; i < 200; i++) {
      run(writer, "SET k before");
      run(client, "WATCH k");
      run(outsider, "SET k inside");
      assertThat(transaction(client)).isEqualTo(Rig.NIL);
      run(writer, "SET k after");
      LockSupport.parkNanos(8_000_000);
    }
    List<JsonObject> records =
        patiently()
            .until(() -> checkout.list("/api/conflicts?limit=999"), all -> all.size() == 200);
    assertThat(records).map(Pods::verdict).noneMatch(line -> line.endsWith("confirmed"));
    assertThat(records).map(record -> record.get("id")).doesNotHaveDuplicates();
  }

  @Test
  void theSameNameOnAnotherServerIsAnotherKey() {
    RedisServer other = pods.servers.closing(RedisServer.start());
    RawClient elsewhere =
        pods.start(
                "elsewhere",
                "--upstream",
                other.address(),
                "--fleet-via",
                pods.servers.redis().address())
            .connect();
    Runnable spoil =
        () -> {
          run(elsewhere, "SET k 1");
          run(outsider, "SET k 1");
        };
    eventually("k external_write all", () -> lose(checkout, client, "k", spoil));
    assertThat(pods.servers.closing(other.connect()).text("INFO", "commandstats"))
        .doesNotContain("spublish");
  }

  @Test
  void theWritersSpanIsLinkedToItsOwnTrace() throws IOException {
    Collector collector = pods.servers.closing(new Collector());
    ProxyProcess proxy =
        pods.servers.closing(
            ProxyProcess.start(
                pods.servers.redis().port(),
                collector.environment(),
                "--fleet-secret",
                Pods.SECRET));
    RawClient loser = pods.servers.closing(proxy.connect());
    String trace = "0af7651916cd43dd8448eb211c80319c";
    patiently()
        .pollInterval(Duration.ofMillis(300))
        .until(
            () -> {
              run(loser, "WATCH k");
              run(writer, "ECHO 00-" + trace + "-b7ad6b7169203331-01", "INCR k");
              transaction(loser);
              return !collector.spans("INCR by stock").isEmpty();
            });
    var span = collector.spans("INCR by stock").get(0);
    assertThat(HexFormat.of().formatHex(span.getLinks(0).getTraceId().toByteArray()))
        .isEqualTo(trace);
    assertThat(Collector.attributes(span)).containsEntry("nilwatch.writer.instance", "stock-1");
  }

  @Test
  void nothingShowsToAnApplicationOrIsStoredOrCanBeRead() {
    RawClient subscriber = checkout.connect("PSUBSCRIBE *");
    RawClient monitor = pods.servers.direct("MONITOR");
    String key = "otp:+15550100:493817";
    JsonObject here = lose(checkout, client, key, () -> run(writer, "SET " + key + " 1"));
    JsonObject there = lose(stock, writer, key, () -> run(client, "DEL " + key));

    assertThat(here.get("key")).isEqualTo(there.get("key")).asString().contains("[redacted:fleet-");
    assertThat(subscriber.call("PING")).contains("pong");
    assertThat(outsider.text("DBSIZE")).isEqualTo("0");
    List<String> published =
        Stream.generate(monitor::read)
            .takeWhile(line -> !line.contains("DBSIZE"))
            .filter(line -> line.contains("SPUBLISH"))
            .toList();
    assertThat(published)
        .isNotEmpty()
        .noneMatch(line -> line.matches("(?s).*(493817|importer|stock|checkout).*"));
  }
}
