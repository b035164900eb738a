package io.nilwatch.server;

import static io.nilwatch.Rig.OK;
import static io.nilwatch.Rig.call;
import static io.nilwatch.Rig.patiently;
import static io.nilwatch.Rig.run;
import static io.nilwatch.Rig.transaction;
import static io.nilwatch.kit.RawClient.encode;
import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.Rig;
import io.nilwatch.kit.ProxyProcess;
import io.nilwatch.kit.RawClient;
import io.nilwatch.kit.RedisServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TransparencyTest {
  @RegisterExtension final Rig rig = new Rig().unmonitored();

  /** Everything that comes back for these bytes, sent in random pieces. */
  private static String transcript(RawClient client, String protocol, String input) {
    run(client, "FLUSHALL", "HELLO " + protocol);
    Random random = new Random(input.hashCode());
    for (int at = 0; at < input.length(); ) {
      int end = Math.min(input.length(), at + 1 + random.nextInt(24));
      client.sendRaw(input.substring(at, end));
      at = end;
    }
    return client.readToEnd();
  }

  /** The session must also have been followed to its end: the closing conflict is noticed. */
  @ParameterizedTest
  @ValueSource(strings = {"2", "3"})
  void repliesAreTheSameBytesAndStayInStep(String protocol) {
    rig.start();
    List<String> scripts =
        List.of(
            "HSET h a 1 b 2|HGETALL h|ZADD z 1.5 m|ZSCORE z m|SMEMBERS none|GET none|INCR h",
            "||*0|*-1|PING|  |SET \"a b\" 'c\\'d'|GET \"a\\x20b\"",
            "NOSUCH a b|MOD.CMD k|GET|CLIENT NOSUCH|SELECT 99|AUTH wrong|HELLO 9",
            "SUBSCRIBE a b|PSUBSCRIBE p*|PING|GET k|UNSUBSCRIBE|PUNSUBSCRIBE|UNSUBSCRIBE|SUBSCRIBE",
            "SUBSCRIBE a|RESET|PING",
            "CLIENT REPLY OFF|SET k v|GET k|CLIENT REPLY ON|CLIENT REPLY SKIP|GET k|GET k|CLIENT REPLY SKIP||GET k",
            "MULTI|SET k v|NOSUCH|EXEC|EXEC|DISCARD|MULTI|MULTI|WATCH k|SELECT 1|EXEC",
            "RPUSH l a|BLPOP l 0|BLPOP l 0.01|WAIT 0 0",
            "CLIENT TRACKING ON|GET t|SET t 1|MULTI|GET t|SET t 2|PING|EXEC",
            "DEBUG PROTOCOL attrib|DEBUG PROTOCOL verbatim|DEBUG PROTOCOL bignum|DEBUG PROTOCOL map",
            "EVAL \"return {1,{2,{3,redis.error_reply('E x')}},false}\" 0");
    for (String script : scripts) {
      String input = (script + "|WATCH w|SET w 1|MULTI|EXEC|QUIT|").replace("|", "\r\n");
      long conflicts = rig.count("conflicts_total");
      assertThat(transcript(rig.connect(), protocol, input))
          .as(script)
          .isEqualTo(transcript(rig.direct(), protocol, input));
      rig.awaitCount("conflicts_total", conflicts + 1);
    }
    assertThat(rig.count("connections_unobserved_total")).isZero();
  }

  @Test
  void whatCannotBeFollowedIsStillForwarded() {
    rig.start();
    List<String> scripts =
        List.of(
            "MULTI|SUBSCRIBE a b|EXEC|PING|QUIT|",
            "MULTI|CLIENT REPLY OFF|PING|EXEC|CLIENT REPLY ON|PING|QUIT|",
            "CLIENT REPLY OFF|MULTI|SET k v|EXEC|CLIENT REPLY ON|GET k|QUIT|",
            "PING|*1|:1|",
            "PING|GET \"k|");
    for (String script : scripts) {
      String input = script.replace("|", "\r\n");
      assertThat(transcript(rig.connect(), "2", input))
          .as(script)
          .isEqualTo(transcript(rig.direct(), "2", input));
    }
    assertThat(rig.count("connections_unobserved_total")).isEqualTo(scripts.size());
  }

  @Test
  void monitorStreams() {
    RawClient monitor = rig.start().connect("MONITOR");
    rig.connect("SET seen 1");
    patiently().until(() -> monitor.read().contains("\"SET\" \"seen\" \"1\""));
  }

  @ParameterizedTest
  @ValueSource(strings = {"2", "3"})
  void messagesAndBlockedRepliesArriveLater(String protocol) {
    RawClient subscriber = rig.start().connect("HELLO " + protocol, "SUBSCRIBE news");
    RawClient blocked = rig.connect("HELLO " + protocol);
    blocked.sendRaw(encode("BLPOP", "jobs", "0") + encode("PING"));
    rig.direct("PUBLISH news hello", "RPUSH jobs one");
    assertThat(subscriber.read()).endsWith("3\r\n$7\r\nmessage\r\n$4\r\nnews\r\n$5\r\nhello\r\n");
    assertThat(blocked.read(2)).containsExactly(encode("jobs", "one"), "+PONG\r\n");
  }

  @Test
  void aLargeValueStreamsBothWays() {
    RawClient client = rig.start().connect("WATCH big");
    String value = "0123456789abcde\n".repeat(1 << 20);
    assertThat(client.call("MSET", "big", value, "after", "1")).isEqualTo(OK);
    assertThat(client.text("GET", "big").equals(value)).isTrue();
    assertThat(transaction(client)).isEqualTo(Rig.NIL);
    assertThat(rig.lastConflict().get("cause").getAsString()).isEqualTo("own_write");
  }

  /** As on a system without epoll. */
  @Test
  void theJdksSelectorCarriesTheSameTraffic() throws IOException {
    ProxyProcess proxy =
        rig.closing(
            ProxyProcess.start(
                rig.redis().port(),
                Map.of("JAVA_TOOL_OPTIONS", "-Dio.netty.transport.noNative=true")));
    Path maps = Path.of("/proc", String.valueOf(proxy.pid()), "maps");
    assertThat(Files.exists(maps) ? Files.readString(maps) : "").doesNotContain("native_epoll");
    RawClient client = rig.closing(proxy.connect());
    String value = "0123456789abcde\n".repeat(1 << 18);
    run(client, "WATCH a big");
    assertThat(rig.closing(proxy.connect()).call("SET", "big", value)).isEqualTo(OK);
    assertThat(client.text("GET", "big").equals(value)).isTrue();
    assertThat(transaction(client, "SET a 1")).isEqualTo(Rig.NIL);
    Rig.patiently().until(() -> proxy.get("/api/conflicts").contains("\"key\":\"big\""));
  }

  @Test
  void aClientThatWritesEverythingBeforeReadingIsServed() {
    RawClient client = rig.start().connect("SET k " + "v".repeat(100));
    int count = 300_000;
    client.sendRaw((encode("GET", "k") + encode("INCR", "n")).repeat(count));
    assertThat(client.read(2 * count).get(2 * count - 1)).isEqualTo(":" + count + "\r\n");
    assertThat(rig.count("connections_unobserved_total")).isZero();
  }

  @Test
  void soIsOneWhosePipelineIsAllTransactions() {
    RawClient client = rig.start().connect("SET k " + "v".repeat(400));
    int count = 200_000;
    String block = encode("MULTI") + encode("GET", "k") + encode("INCR", "n") + encode("EXEC");
    client.sendRaw(block.repeat(count));
    for (int i = 1; i < count; i++) {
      client.read(4);
    }
    assertThat(client.read(4).get(3)).endsWith(":" + count + "\r\n");
  }

  @Test
  void aHalfClosedClientGetsItsReplies() {
    rig.start();
    // Often enough for some to hang up before the proxy has reached the server.
    for (int i = 0; i < 100; i++) {
      RawClient client = i == 0 ? rig.connect("PING") : rig.connect();
      client.sendRaw("SET k v\r\nGET k\r\n");
      client.shutdownOutput();
      assertThat(client.readToEnd()).isEqualTo("+OK\r\n$1\r\nv\r\n");
    }
  }

  @Test
  void aBlockedClientThatLeavesPopsNothing() {
    RawClient admin = rig.startReleasing().direct();
    RawClient client = rig.connect();
    rig.linger(client, "WATCH k");
    client.sendRaw("BLPOP jobs 0\r\nMULTI\r\n");
    patiently().until(() -> admin.text("INFO", "clients").contains("blocked_clients:1"));
    client.close();
    patiently().until(() -> admin.text("INFO", "clients").contains("blocked_clients:0"));
    run(admin, "RPUSH jobs one");
    assertThat(admin.text("LLEN", "jobs")).isEqualTo("1");
  }

  @Test
  void aPromptSingleKeyTransactionCostsRedisNoExtraCommand() {
    RawClient client = rig.start("--heal-at-once", "k*").connect("PING");
    RawClient admin = rig.direct();
    patiently().until(() -> rig.calls(admin, "time") > 0);
    long before = processed(admin);
    for (int i = 0; i < 50; i++) {
      run(client, "WATCH k" + i, "GET k" + i);
      assertThat(transaction(client, "SET k" + i + " v")).isEqualTo(Rig.COMMITTED);
    }
    client.sendRaw(
        "WATCH ka\r\nMULTI\r\nSET ka 1\r\nEXEC\r\nWATCH kb\r\nMULTI\r\nSET kb 1\r\nEXEC\r\n");
    client.read(8);
    assertThat(processed(admin) - before).isEqualTo(50 * 5 + 8 + 1);
  }

  private static long processed(RawClient admin) {
    return Long.parseLong(
        admin.text("INFO", "stats").replaceAll("(?s).*total_commands_processed:(\\d+).*", "$1"));
  }

  @Test
  void aServerThatRefusesCommandIsServedFromTheBuiltInTable() {
    rig.on(RedisServer.start("--rename-command", "COMMAND", "")).start("--enforce", "cross-slot");
    RawClient client = rig.connect("MULTI");
    assertThat(call(client, "MSET a 1 b 2")).startsWith("-CROSSSLOT");
    rig.awaitLogged("built-in table");
  }

  @Test
  void clientsAreDroppedWithTheServerAndServedAgainAfterIt() {
    RawClient client = rig.start().connect("WATCH k");
    int port = rig.redis().port();
    rig.redis().close();
    assertThat(client.readToEnd()).isEmpty();
    assertThat(rig.connect().readToEnd()).isEmpty();
    rig.on(RedisServer.startOn(port));
    assertThat(rig.connect().call("PING")).isEqualTo("+PONG\r\n");
  }
}
