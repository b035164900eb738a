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
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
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

  private static String refusal(RawClient client, String write) {
    run(client, "MULTI");
    assertThat(Rig.call(client, write)).startsWith(REFUSED);
    String error = client.call("EXEC");
    assertThat(error).startsWith(REFUSED);
    return error;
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
        .startsWith("nilwatch\2")
        .doesNotContain("hunter");
    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file)))
        .isEqualTo("rw-------");
    assertThat(transaction(connect(start()), "SET data 0")).isEqualTo(COMMITTED);

    proxy.restart();
    proxy.restart();
    RawClient client = connect(proxy);
    assertThat(refusal(client, "SET data 1")).contains("restarted");
    assertThat(client.text("GET", "data")).isEqualTo("0");
    assertThat(transaction(client, "SET data 2")).isEqualTo(COMMITTED);
    assertThat(transaction(connect(proxy), "SET data 3")).isEqualTo(COMMITTED);
    refusal(connect(proxy), "SET lock:hunter2 1");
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
    refusal(connect(proxy), "SET n 1");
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
    refusal(connect(proxy), "SET n 1");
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
    refusal(connect(proxy), "SET n 1");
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
    refusal(rig.connect(), "SET n 1");
    patiently().until(() -> timeout.equals("1h") || old.output().contains("Shutdown cut"));
    old.kill();
    refusal(rig.connect(), "SET data 1");
    assertThat(transaction(rig.connect(), "SET data 2")).isEqualTo(COMMITTED);
  }

  @ParameterizedTest
  @ValueSource(strings = {"cut short", "garbage behind its header"})
  void aDamagedFileCostsOneTransactionAndNoPlainWrite(String damage) throws IOException {
    ProxyProcess proxy = start();
    proxy.kill();
    byte[] bytes = Files.readAllBytes(files().get(0));
    Arrays.fill(bytes, 24, bytes.length, (byte) 0x5a);
    Files.write(files().get(0), damage.equals("cut short") ? Arrays.copyOf(bytes, 100) : bytes);
    proxy.restart();
    connect(proxy, "SET k 1");
    refusal(connect(proxy), "SET k 1");
    assertThat(transaction(connect(proxy), "SET k 2")).isEqualTo(COMMITTED);
    proxy.awaitOutput("is damaged");
  }

  @Test
  void aFileFromBeforeARebootIsRemovedUnread() throws IOException {
    ProxyProcess proxy = start();
    connect(proxy, "WATCH k");
    proxy.kill();
    Path file = files().get(0);
    byte[] bytes = Files.readAllBytes(file);
    bytes[16] ^= 1;
    Files.write(file, bytes);
    proxy.restart();
    assertThat(transaction(connect(proxy), "SET k 1")).isEqualTo(COMMITTED);
    assertThat(file).doesNotExist();
  }

  /** The file is what 0.2.0 left when it was killed after {@code WATCH stock:7} and MULTI. */
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aFileOfFormat1IsUnderstoodUnlessTheHostHasRebooted(boolean rebooted) throws IOException {
    ProxyProcess proxy = start();
    proxy.kill();
    Path file = files().get(0);
    try (InputStream in =
        new GZIPInputStream(getClass().getResourceAsStream("/format-1.windows.gz"))) {
      Files.write(file, in.readAllBytes());
    }
    if (rebooted) {
      Files.setLastModifiedTime(file, FileTime.fromMillis(0));
    }
    proxy.restart();
    if (rebooted) {
      assertThat(transaction(connect(proxy), "SET stock:7 1")).isEqualTo(COMMITTED);
      return;
    }
    refusal(connect(proxy), "SET other 1");
    assertThat(transaction(connect(proxy), "SET other 2")).isEqualTo(COMMITTED);
    assertThat(Rig.call(connect(proxy), "SET stock:7 1")).startsWith(REFUSED);
    proxy.restart();
    refusal(connect(proxy, "WATCH other"), "SET stock:7 1");
  }

  /** As in a container that gets a new network namespace at each start. */
  @Test
  void aFileThatIsKeptThroughSeveralCrashesCountsOnce() throws IOException {
    ProxyProcess proxy = start();
    connect(proxy, "WATCH lock");
    proxy.kill();
    Path file = files().get(0);
    byte[] bytes = Files.readAllBytes(file);
    bytes[12] ^= 1;
    Files.write(file, bytes);
    proxy.restart();
    connect(proxy, "SET data 0");
    proxy.restart();
    refusal(connect(proxy), "SET data 1");
    assertThat(transaction(connect(proxy), "SET data 2")).isEqualTo(COMMITTED);
  }

  @Test
  void withOrphansTurnedOffNoDirectoryIsNeeded() throws IOException {
    Path unwritable = Files.createFile(state.resolve("file")).resolve("directory");
    ProxyProcess proxy = start("--orphan-timeout", "0s", "--state-dir", "" + unwritable);
    assertThat(transaction(connect(proxy, "WATCH k"), "SET k 1")).isEqualTo(COMMITTED);
  }
}
