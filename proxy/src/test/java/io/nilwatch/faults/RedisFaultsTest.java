package io.nilwatch.faults;

import static io.nilwatch.Rig.patiently;
import static io.nilwatch.Rig.run;
import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.Rig;
import io.nilwatch.kit.RawClient;
import io.nilwatch.kit.RedisServer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class RedisFaultsTest {
  @RegisterExtension final Rig rig = new Rig();
  private Counters counters;
  private RawClient admin;

  @BeforeEach
  void start() {
    rig.on(
        RedisServer.start(
            "--key-load-delay", "100", "--loading-process-events-interval-bytes", "1024"));
    admin = rig.startReleasing().direct();
    counters = rig.closing(new Counters(rig.port()));
    rig.awaitCount("windows_resumed_total", 1);
  }

  /** Returns the commits that no client was told of. */
  private long assertRecovery() {
    counters.awaitProgress();
    rig.awaitCount("windows_resumed_total", rig.count("windows_resumed_total") + 1);
    patiently().until(() -> rig.get("/readyz").startsWith("HTTP/1.1 200"));
    long unacknowledged = counters.assertNoUpdateIsLost(rig.direct());
    SmallProxy.assertQuiet(String.join("\n", rig.log));
    return unacknowledged;
  }

  private void assertRecoveryOnTheSameConnections() {
    assertThat(assertRecovery()).isZero();
    assertThat(counters.hasSeen(Counters.DROPPED)).isFalse();
  }

  @Test
  void killedAndRestarted() {
    rig.redis().close();
    patiently().until(() -> counters.hasSeen(Counters.DROPPED));
    patiently().until(() -> rig.get("/readyz").startsWith("HTTP/1.1 503"));
    rig.on(RedisServer.startOn(rig.redis().port()));
    assertThat(assertRecovery()).as("the data went with the server").isNegative();
  }

  @Test
  void loading() {
    run(admin, "DEBUG POPULATE 2000");
    patiently()
        .until(() -> admin.text("DEBUG", "RELOAD").equals("OK") && counters.hasSeen("LOADING"));
    assertRecoveryOnTheSameConnections();
  }

  @Test
  void busyWithAScript() {
    RawClient script = rig.direct("CONFIG SET lua-time-limit 1");
    script.send("EVAL", "while true do end", "0");
    patiently().until(() -> counters.hasSeen("BUSY"));
    run(admin, "SCRIPT KILL");
    assertRecoveryOnTheSameConnections();
  }

  @Test
  void outOfMemory() {
    run(admin, "CONFIG SET maxmemory 1");
    patiently().until(() -> counters.hasSeen("OOM") && counters.hasSeen("EXECABORT"));
    run(admin, "CONFIG SET maxmemory 0");
    assertRecoveryOnTheSameConnections();
  }

  @Test
  void atMaxclients() {
    run(admin, "CONFIG SET maxclients 1", "CLIENT KILL TYPE normal");
    patiently().until(() -> counters.hasSeen("ERR"));
    run(admin, "CONFIG SET maxclients 1000");
    assertThat(assertRecovery()).isNotNegative();
  }
}
