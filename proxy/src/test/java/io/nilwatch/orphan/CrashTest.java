package io.nilwatch.orphan;

import static io.nilwatch.Rig.COMMITTED;
import static io.nilwatch.Rig.patiently;
import static io.nilwatch.Rig.run;
import static io.nilwatch.Rig.transaction;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.Rig;
import io.nilwatch.kit.ProxyProcess;
import io.nilwatch.kit.RawClient;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Windows that outlive the process, through its state file. */
class CrashTest {
  private static final String REFUSED = "-EXECABORT Transaction discarded by nilwatch";

  @RegisterExtension final Rig rig = new Rig();
  @TempDir Path state;

  private ProxyProcess start(String... flags) {
    Map<String, String> environment =
        Map.of("NILWATCH_STATE_DIR", state.toString(), "NILWATCH_ORPHAN_TIMEOUT", "1h");
    return rig.closing(ProxyProcess.start(rig.redis().port(), environment, flags));
  }

  private RawClient connect(ProxyProcess proxy, String... commands) {
    RawClient client = rig.closing(proxy.connect());
    run(client, commands);
    return client;
  }

  private List<Path> files() throws IOException {
    try (Stream<Path> files = Files.list(state)) {
      return files.toList();
    }
  }

  @Test
  void aLocksTransactionIsRefusedOnceAfterTwoCrashesAndOnlyByItsOwnProxy() throws IOException {
    ProxyProcess proxy = start();
    connect(proxy, "WATCH lock:hunter2");
    proxy.kill();
    Path file = files().get(0);
    assertThat(Files.readString(file, ISO_8859_1))
        .startsWith("nilwatch\1")
        .doesNotContain("hunter");
    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file)))
        .isEqualTo("rw-------");
    assertThat(transaction(connect(start()), "SET data 0")).isEqualTo(COMMITTED);

    proxy.restart();
    proxy.restart();
    RawClient client = connect(proxy);
    assertThat(transaction(client, "SET data 1")).startsWith(REFUSED).contains("restarted");
    assertThat(client.text("GET", "data")).isEqualTo("0");
    assertThat(transaction(client, "SET data 2")).isEqualTo(COMMITTED);
    patiently().until(() -> proxy.get("/api/conflicts").contains("\"cause\":\"guard_lost\""));
    patiently().until(() -> files().size() == 2);
  }

  @Test
  void withNoWindowOpenNobodyIsRefusedAndAShutdownLeavesNoFile() throws IOException {
    ProxyProcess proxy = start();
    RawClient client = connect(proxy, "WATCH k");
    assertThat(transaction(client, "SET k 1")).isEqualTo(COMMITTED);
    run(client, "WATCH k", "UNWATCH", "MULTI", "SET k 2");
    proxy.restart();
    try (RawClient next = proxy.connect()) {
      assertThat(transaction(next, "SET k 3")).isEqualTo(COMMITTED);
    }
    proxy.stop();
    assertThat(files()).isEmpty();
  }

  @Test
  void aNilThatTheClientWasNeverSentKeepsItsWindowOpen() {
    RawClient outsider = rig.direct();
    outsider.call("SET", "large", "x".repeat(32 << 20));
    ProxyProcess proxy = start();
    RawClient client = connect(proxy, "WATCH n");
    run(outsider, "SET n 100");
    client.sendRaw("GET large\r\nMULTI\r\nSET n 1\r\nEXEC\r\n");
    patiently().until(() -> rig.calls(outsider, "get") == 1);
    proxy.restart();
    assertThat(transaction(connect(proxy), "SET n 1")).startsWith(REFUSED);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aNilThatLiesUnreadInTheSocketKeepsItsWindowOpen(boolean graceful) {
    RawClient outsider = rig.direct();
    ProxyProcess proxy = start();
    RawClient client = connect(proxy, "WATCH n");
    run(outsider, "SET n 100");
    client.sendRaw("MULTI\r\nSET n 1\r\nEXEC\r\n");
    patiently().until(() -> proxy.get("/api/conflicts").contains("\"key\":\"n\""));
    client.send("ECHO", "pipelined");
    patiently().until(() -> rig.calls(outsider, "echo") == 1);
    if (graceful) {
      proxy.stop();
    }
    proxy.restart();
    assertThat(transaction(connect(proxy), "SET n 1")).startsWith(REFUSED);
  }

  @Test
  void aClientThatClosesAfterItsNilLeavesNoFile() throws IOException {
    ProxyProcess proxy = start();
    RawClient client = connect(proxy, "WATCH n");
    run(rig.direct(), "SET n 100");
    assertThat(transaction(client, "SET n 1")).isEqualTo(Rig.NIL);
    proxy.terminate();
    assertThat(client.readToEnd()).isEmpty();
    client.close();
    proxy.awaitExit();
    assertThat(files()).isEmpty();
  }

  @Test
  void aWindowWhoseRepliesOutlastTheShutdownStaysOpen() {
    RawClient outsider = rig.direct();
    outsider.call("SET", "large", "x".repeat(32 << 20));
    ProxyProcess proxy = start("--shutdown-timeout", "100ms");
    connect(proxy, "WATCH n").send("GET", "large");
    patiently().until(() -> rig.calls(outsider, "get") == 1);
    proxy.stop();
    proxy.restart();
    assertThat(transaction(connect(proxy), "SET n 1")).startsWith(REFUSED);
  }

  @ParameterizedTest
  @ValueSource(strings = {"3s", "1h"})
  void aSuccessorThatStartsDuringTheShutdownLearnsOfWhatItCutsOrLeaves(String timeout) {
    ProxyProcess old = start("--shutdown-timeout", timeout);
    RawClient client = connect(old, "WATCH n");
    old.terminate();
    patiently().until(() -> old.output().contains("Shutting down"));
    patiently()
        .ignoreExceptionsInstanceOf(UncheckedIOException.class)
        .until(
            () ->
                rig.startUnready("--listen", "127.0.0.1:" + old.port(), "--state-dir", "" + state)
                    != null);
    if (timeout.equals("1h")) {
      assertThat(transaction(rig.connect(), "SET n 0")).isEqualTo(COMMITTED);
      old.kill();
    }
    assertThat(client.readToEnd()).isEmpty();
    assertThat(transaction(rig.connect(), "SET n 1")).startsWith(REFUSED);
  }

  @Test
  void aFileInAnUnknownFormatCountsAsAnOpenWindow() throws IOException {
    ProxyProcess proxy = start();
    proxy.kill();
    Files.writeString(files().get(0), "nilwatch, version 2");
    proxy.restart();
    assertThat(transaction(connect(proxy), "SET k 1")).startsWith(REFUSED);
    patiently().until(() -> proxy.output().contains("of a later version"));
  }
}
