package io.nilwatch.fleet;

import static io.nilwatch.Rig.patiently;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.nilwatch.Forwarder;
import io.nilwatch.Rig;
import io.nilwatch.kit.RawClient;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class FleetTurnsTest {
  private static final String WAITS = "turn_wait_seconds_count{end=\"turn";

  @RegisterExtension final Pods pods = new Pods();
  private final AtomicLong commits = new AtomicLong();
  private final List<CompletableFuture<?>> racers = new ArrayList<>();
  private volatile boolean over;

  @BeforeEach
  void needShardedPubSub() {
    assumeTrue(pods.servers.redis().isAtLeast(7, 0));
  }

  private void race(Rig sidecar) {
    RawClient client = sidecar.connect();
    racers.add(
        CompletableFuture.runAsync(
            () -> {
              while (!over) {
                client.call("WATCH", "n");
                long seen = Long.parseLong(client.text("GET", "n"));
                LockSupport.parkNanos(2_000_000);
                client.call("MULTI");
                client.call("SET", "n", "" + (seen + 1));
                commits.addAndGet(client.call("EXEC").equals(Rig.COMMITTED) ? 1 : 0);
              }
            },
            task -> new Thread(task).start()));
  }

  @Test
  void theTurnPassesBetweenSidecarsAndInsideEachWhileTheFleetIsUnreachable() throws IOException {
    RawClient direct = pods.servers.direct();
    direct.call("SET", "n", "0");
    Forwarder network = pods.servers.closing(new Forwarder(pods.servers.redis().port()));
    String[] flags = {"--take-turns", "*", "--fleet-via", network.address()};
    Rig a = pods.start("a", flags);
    Rig b = pods.start("b", flags);
    try {
      // With one client each, a wait can only be for the other sidecar's.
      race(a);
      race(b);
      patiently().until(() -> a.count(WAITS) >= 20 && b.count(WAITS) >= 20);

      network.stopCarrying();
      patiently().until(() -> a.count("turns_cut_off") + b.count("turns_cut_off") == 2);
      long before = a.count(WAITS);
      race(a);
      patiently().until(() -> a.count(WAITS) >= before + 20);

      long alone = b.count(WAITS);
      network.carryOn();
      patiently().until(() -> b.count(WAITS) >= alone + 20);
    } finally {
      over = true;
    }
    racers.forEach(CompletableFuture::join);
    assertThat(direct.text("GET", "n")).isEqualTo(commits.toString());
  }
}
