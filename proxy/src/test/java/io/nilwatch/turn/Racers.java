package io.nilwatch.turn;

import static io.nilwatch.Rig.NIL;
import static io.nilwatch.Rig.OK;
import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.command.Glob;
import io.nilwatch.engine.MemoryConnection;
import io.nilwatch.engine.MemoryProxy;
import java.time.Duration;
import java.util.List;

/** What the tests of turns do with a proxy in memory. */
final class Racers {
  static final String COMMITTED = "*1\r\n+OK\r\n";
  static final String HELD = "";

  private Racers() {}

  static MemoryProxy takingTurns(String glob) {
    MemoryProxy proxy = new MemoryProxy();
    proxy.takeTurns = List.of(new Glob(glob));
    return proxy;
  }

  /** Two nils on each key, after windows of a millisecond. */
  static void heat(MemoryProxy proxy, String... keys) {
    MemoryConnection client = proxy.connect();
    for (String key : keys) {
      for (int i = 0; i < 2; i++) {
        client.call("WATCH " + key);
        proxy.pass(Duration.ofMillis(1));
        proxy.redis.write(key);
        assertThat(client.transaction("SET " + key + " 1")).isEqualTo(NIL);
      }
    }
    client.engine.onClientClosed();
  }

  static MemoryConnection holding(MemoryProxy proxy, String keys) {
    MemoryConnection client = proxy.connect();
    assertThat(client.call("WATCH " + keys)).isEqualTo(OK);
    return client;
  }

  static MemoryConnection waiting(MemoryProxy proxy, String keys) {
    MemoryConnection client = proxy.connect();
    assertThat(client.call("WATCH " + keys)).isEqualTo(HELD);
    return client;
  }

  static void commit(MemoryConnection client, String key) {
    assertThat(client.transaction("SET " + key + " 1")).isEqualTo(COMMITTED);
  }
}
