package io.nilwatch.promises;

import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.kit.RawClient;
import io.nilwatch.kit.RedisServer;
import java.util.List;
import java.util.Random;
import java.util.regex.Pattern;

/** What can go wrong for a parked guard: its side connection is killed, or the server is busy. */
final class Faults implements AutoCloseable {
  private static final Pattern SIDE = Pattern.compile("(?m)^id=(\\d+) .* name=nilwatch-side ");

  long kills;
  long busySpells;

  private final Random random = new Random(1);
  private final RawClient control;
  private final RawClient script;

  Faults(RedisServer server) {
    control = server.connect();
    script = server.connect();
    control.text("CONFIG", "SET", "lua-time-limit", "1");
  }

  void strike() {
    Wire.sleepMicros(random.nextInt(200_000));
    // Rarely, because after a BUSY answer the proxy opens no side connection for a second.
    if (random.nextInt(10) == 0) {
      makeBusy();
    } else {
      killSide();
    }
  }

  private void killSide() {
    List<String> ids =
        SIDE.matcher(control.text("CLIENT", "LIST")).results().map(id -> id.group(1)).toList();
    if (!ids.isEmpty()) {
      String id = ids.get(random.nextInt(ids.size()));
      kills += Long.parseLong(control.text("CLIENT", "KILL", "ID", id));
    }
  }

  private void makeBusy() {
    script.send("EVAL", "while true do end", "0");
    assertThat(Run.eventually(Run.PATIENCE, () -> control.call("PING").startsWith("-BUSY")))
        .isTrue();
    Wire.sleepMicros(random.nextInt(25_000));
    control.text("SCRIPT", "KILL");
    assertThat(script.read()).contains("killed");
    busySpells++;
  }

  @Override
  public void close() {
    control.close();
    script.close();
  }
}
