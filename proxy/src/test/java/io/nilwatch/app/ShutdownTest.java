package io.nilwatch.app;

import static io.nilwatch.Rig.COMMITTED;
import static io.nilwatch.Rig.NIL;
import static io.nilwatch.Rig.patiently;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nilwatch.Forwarder;
import io.nilwatch.Rig;
import io.nilwatch.kit.ProxyProcess;
import io.nilwatch.kit.RawClient;
import io.nilwatch.kit.RedisServer;
import io.nilwatch.telemetry.Collector;
import java.io.IOException;
import java.net.ConnectException;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** A real SIGTERM. With a timeout of an hour, a connection that closes was closed on purpose. */
class ShutdownTest {
  private static final int ENDED_BY_SIGTERM = 143;

  @AutoClose private final RedisServer redis = RedisServer.start();
  @AutoClose private final RawClient outsider = redis.connect();

  @Test
  void openWindowsAndTransactionsFinishGuardedAndAreTraced() throws IOException {
    try (Collector collector = new Collector();
        ProxyProcess proxy = start(exportingOnlyFullBatches(collector), "1h");
        RawClient winner = proxy.connect();
        RawClient loser = proxy.connect();
        RawClient queuing = proxy.connect()) {
      // A full batch first, so that the flush, which has a time limit, finds the exporter loaded.
      Rig.lose(winner, outsider, "earlier", "theirs");
      Rig.win(winner, "earlier");
      collector.awaitSpan("WATCH loop");
      winner.call("WATCH", "calm");
      loser.call("WATCH", "contested");
      queuing.call("MULTI");

      terminate(proxy);
      assertThat(proxy.status("/healthz")).isEqualTo(200);
      queuing.call("SET", "queued", "v");
      assertThat(queuing.call("EXEC")).isEqualTo(COMMITTED);
      assertThat(queuing.readToEnd()).isEmpty();
      assertThat(Rig.write(winner, "calm", "mine")).isEqualTo(COMMITTED);
      assertThat(winner.readToEnd()).isEmpty();
      outsider.call("SET", "contested", "theirs");
      assertThat(Rig.write(loser, "contested", "mine")).isEqualTo(NIL);
      assertThat(loser.readToEnd()).isEmpty();

      assertThat(proxy.awaitExit()).isEqualTo(ENDED_BY_SIGTERM);
      assertThat(proxy.output()).contains("nil EXEC key=\"contested\"").doesNotContain(" cut ");
      assertThat(collector.spans("WATCH loop")).hasSize(2);
      assertThat(Collector.attributes(collector.spans("EXEC nil").get(1)))
          .containsEntry("nilwatch.conflict.key", "contested");
    }
  }

  @Test
  void aWindowsOwnerCanStillReadThroughAnotherConnection() {
    try (ProxyProcess proxy = start(Map.of(), "1h");
        RawClient owner = proxy.connect();
        RawClient shared = proxy.connect()) {
      shared.call("PING");
      owner.call("WATCH", "k");

      terminate(proxy);
      assertThat(shared.call("GET", "k")).isEqualTo("$-1\r\n");
      assertThat(Rig.write(owner, "k", "mine")).isEqualTo(COMMITTED);
      assertThat(shared.readToEnd()).isEmpty();

      proxy.awaitExit();
      assertThat(proxy.output()).doesNotContain(" cut ");
    }
  }

  @Test
  void whatIsInFlightArrivesWholeAndNothingNewIsTakenOn() {
    String large = "x".repeat(16 << 20);
    outsider.call("SET", "large", large);
    try (ProxyProcess proxy = start(Map.of(), "1h");
        RawClient blocked = proxy.connect();
        RawClient slowReader = proxy.connect();
        RawClient subscriber = proxy.connect()) {
      subscriber.call("SUBSCRIBE", "news");
      blocked.send("BLPOP", "jobs", "0");
      slowReader.send("GET", "large");
      patiently()
          .until(
              () -> outsider.text("INFO", "everything"),
              info -> info.contains("blocked_clients:1") && info.contains("cmdstat_get:"));

      terminate(proxy);
      // A client that always has a request under way would otherwise run into the deadline.
      blocked.send("BLPOP", "more-jobs", "0");
      outsider.call("RPUSH", "jobs", "job");
      assertThat(subscriber.readToEnd()).isEmpty();
      assertThat(slowReader.readToEnd()).hasSize("$16777216\r\n\r\n".length() + large.length());
      // On a slow machine the push comes after the proxy has stopped waiting for it.
      String popped = blocked.readToEnd();
      assertThat(popped).isIn("", "*2\r\n$4\r\njobs\r\n$3\r\njob\r\n");
      assertThat(outsider.text("LLEN", "jobs")).isEqualTo(popped.isEmpty() ? "1" : "0");

      proxy.awaitExit();
      assertThat(proxy.output()).doesNotContain("at the deadline");
    }
  }

  @Test
  void whatLingersOrBlocksIsCutLongBeforeTheDeadlineWhileAWindowInUseIsNot() {
    try (ProxyProcess proxy = ProxyProcess.start(redis.port(), "--shutdown-timeout", "1h");
        RawClient leaked = proxy.connect();
        RawClient abandoned = proxy.connect();
        RawClient worker = proxy.connect();
        RawClient monitor = proxy.connect();
        RawClient owner = proxy.connect()) {
      leaked.call("WATCH", "leak");
      abandoned.call("MULTI");
      worker.send("BLPOP", "jobs", "0");
      monitor.call("MONITOR");
      patiently().until(() -> proxy.count("windows_lingering_total") == 1);
      owner.call("WATCH", "k");

      proxy.terminate();
      patiently()
          .pollInSameThread()
          .until(() -> owner.call("GET", "k") != null && proxy.count("connections ") == 1);
      assertThat(Rig.write(owner, "k", "mine")).isEqualTo(COMMITTED);
      assertThat(worker.readToEnd()).isEmpty();

      assertThat(proxy.awaitExit()).isEqualTo(ENDED_BY_SIGTERM);
      assertThat(proxy.output()).contains("that lingered or blocked", "window on leak");
    }
  }

  @Test
  void aClientThatWritesOnBeforeItReadsGetsEveryReplyAndNothingElseRuns() throws Exception {
    String large = "x".repeat(200_000);
    outsider.call("SET", "large", large);
    try (ProxyProcess proxy = start(Map.of(), "1h");
        RawClient client = proxy.connect()) {
      client.sendRaw("WATCH n\r\nGET large\r\nMULTI\r\nINCR n\r\nEXEC\r\n");
      patiently().until(() -> outsider.text("EXISTS", "n").equals("1"));

      // A process's first scrape is slow, and the proxy lingers for only three seconds.
      assertThat(proxy.count("connections ")).isOne();
      terminate(proxy);
      // Not the count of closes, which may take in a probe of the listener.
      patiently().until(() -> proxy.count("connections ") == 0);
      for (int i = 0; i < 3; i++) {
        client.send("INCR", "n");
        Thread.sleep(20);
      }

      assertThat(client.readToEnd())
          .isEqualTo("+OK\r\n$200000\r\n" + large + "\r\n+OK\r\n+QUEUED\r\n*1\r\n:1\r\n");
      assertThat(outsider.text("GET", "n")).isEqualTo("1");
    }
  }

  @Test
  void aBusyConnectionThatTheDeadlineCutsIsToldOfEveryCommandThatRan() {
    try (ProxyProcess proxy = start(Map.of(), "100ms");
        RawClient client = proxy.connect()) {
      client.call("WATCH", "leaked");
      Forwarder.inBackground(
          () -> {
            while (true) {
              client.sendRaw("INCR n\r\n".repeat(20));
              Thread.sleep(1);
            }
          });
      assertThat(client.read()).isEqualTo(":1\r\n");

      proxy.terminate();

      String replies = client.readToEnd();
      proxy.awaitExit();
      assertThat(replies).endsWith(":" + outsider.text("GET", "n") + "\r\n");
    }
  }

  @Test
  void whatTheDeadlineCutsIsLoggedHoweverMuchItIs() {
    try (ProxyProcess proxy = start(Map.of(), "100ms");
        RawClient first = proxy.connect();
        RawClient monitor = proxy.connect()) {
      first.call("WATCH", "cart:7", "session:9f8e7d");
      monitor.call("MONITOR");
      List<RawClient> others = Stream.generate(proxy::connect).limit(30).toList();
      others.forEach(client -> client.call("WATCH", "stock"));

      assertThat(proxy.stop()).isEqualTo(ENDED_BY_SIGTERM);
      assertThat(first.readToEnd()).isEmpty();
      others.forEach(RawClient::close);
      assertThat(proxy.output())
          .contains("cut 32 connections at the deadline, 31 of them inside")
          .containsPattern("cut the open window on .*cart:7.* of 127.0.0.1:" + first.localPort())
          .doesNotContain("9f8e7d", "suppressed");
    }
  }

  private ProxyProcess start(Map<String, String> environment, String timeout) {
    return ProxyProcess.start(
        redis.port(), environment, "--shutdown-timeout", timeout, "--release-after", "1h");
  }

  private static Map<String, String> exportingOnlyFullBatches(Collector collector) {
    Map<String, String> environment = collector.environment();
    environment.put("OTEL_BSP_SCHEDULE_DELAY", "600000");
    environment.put("OTEL_BSP_MAX_EXPORT_BATCH_SIZE", "3");
    return environment;
  }

  /** Returns once the drain has begun, which is when the listener closes. */
  private static void terminate(ProxyProcess proxy) {
    proxy.terminate();
    patiently()
        .untilAsserted(
            () ->
                assertThatThrownBy(() -> proxy.connect().close())
                    .hasCauseInstanceOf(ConnectException.class));
  }
}
