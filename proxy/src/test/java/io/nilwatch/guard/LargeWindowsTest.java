package io.nilwatch.guard;

import static io.nilwatch.Rig.COMMITTED;
import static io.nilwatch.Rig.NIL;
import static io.nilwatch.engine.MemoryProxy.RELEASE_AFTER;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.engine.MemoryConnection;
import io.nilwatch.engine.MemoryProxy;
import io.nilwatch.event.Obstacle;
import java.time.Duration;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The proxy sends no WATCH that leaves a connection with more than 512 keys, or 128 KiB. */
class LargeWindowsTest {
  private static final Duration PAUSE = RELEASE_AFTER.plusMillis(1);

  @RegisterExtension final MemoryProxy proxy = new MemoryProxy();

  @BeforeEach
  void allowManyKeys() {
    proxy.bytesForWatches = 64 << 20;
  }

  private static String watch(int from, int count, int length) {
    return IntStream.range(from, from + count)
        .mapToObj(i -> ("%0" + length + "d").formatted(i))
        .collect(joining(" ", "WATCH ", ""));
  }

  @ParameterizedTest
  @CsvSource({"512, 1, 256, true", "513, 1, 8, false", "510, 1, 258, false", "800, 20, 8, false"})
  void aLargeWindowStaysPutAndGuards(int watches, int keysEach, int length, boolean released) {
    MemoryConnection client = proxy.connect();
    for (int i = 0; i < watches; i++) {
      client.call(watch(i * keysEach, keysEach, length));
    }
    proxy.pass(PAUSE);
    assertThat(proxy.sides).hasSize(released ? 1 : 0);
    assertThat(proxy.reported(Obstacle.class).contains(Obstacle.WINDOW_TOO_LARGE))
        .isEqualTo(!released);
    proxy.redis.write("0".repeat(length));
    assertThat(client.transaction("SET z 1")).isEqualTo(NIL);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aParkedWindowGoesBackBeforeTheConnectionWatchesTooMuch(boolean written) {
    MemoryConnection client = proxy.connect();
    client.call("WATCH leak");
    proxy.pass(PAUSE);
    proxy.roundTrips.clear();
    client.call(watch(0, 500, 4) + ", " + watch(500, 11, 4) + ", " + watch(511, 1, 4));
    assertThat(proxy.roundTrips)
        .endsWith(
            "client: " + watch(500, 11, 4),
            "client: WATCH leak",
            "side: MULTI, EXEC",
            "client: " + watch(511, 1, 4));
    proxy.redis.write(written ? "leak" : "other");
    assertThat(client.transaction("SET z 1")).isEqualTo(written ? NIL : COMMITTED);
  }

  @Test
  void leakUponLeakCountsAsOneWindow() {
    MemoryConnection client = proxy.connect();
    for (int i = 0; i < 3; i++) {
      client.call(watch(i * 200, 200, 4));
      proxy.pass(PAUSE);
    }
    assertThat(proxy.sides).isEmpty();
    assertThat(proxy.reported(Obstacle.class)).containsExactly(Obstacle.WINDOW_TOO_LARGE);
    proxy.roundTrips.clear();
    assertThat(client.call("MULTI, SET z 1, EXEC")).endsWith(COMMITTED);
    assertThat(proxy.roundTrips).containsExactly("client: MULTI, SET z 1, EXEC");
  }
}
