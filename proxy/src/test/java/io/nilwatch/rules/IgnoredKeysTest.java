package io.nilwatch.rules;

import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.Rig;
import io.nilwatch.kit.RedisServer;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

class IgnoredKeysTest {
  @AutoClose private static final RedisServer REDIS = RedisServer.start();

  @RegisterExtension final Rig rig = new Rig().borrowing(REDIS);

  @Test
  void aGlobFromAVariableHidesOneRuleOnItsKeys() {
    rig.environment.put("NILWATCH_IGNORE", "write-in-window: cart:*, failed-watch:*");
    String program =
        "A WATCH cart:1, SET cart:1 1, UNWATCH; A WATCH = error; A TX SET z 1;"
            + " A WATCH stock:1, SET stock:1 1, UNWATCH; A MULTI, WATCH cart:1, DISCARD";
    assertThat(Stage.play(rig, program).summary())
        .containsExactlyInAnyOrder("write-in-window stock:*", "watch-inside-multi cart:*");
  }

  @Test
  void anEnforcedRuleStillRefusesAndSaysSo(@TempDir Path directory) throws Exception {
    Path file = Files.writeString(directory.resolve("n.yaml"), "enforce: [write-in-window]");
    String program = "A WATCH k, SET k 1 = -REFUSED; A TX SET k 2 = abort";
    Stage stage =
        Stage.play(rig, program, "--config", file.toString(), "--ignore", "write-in-window:k");
    assertThat(stage.summary()).containsExactly("write-in-window k");
  }

  @Test
  void aLingeringWatchIsStillReleasedAndStillGuards(@TempDir Path directory) throws Exception {
    Path file = Files.writeString(directory.resolve("n.yaml"), "ignore: [lingering-watch:cart:*]");
    Stage stage = new Stage(rig.startReleasing("--config", file.toString()));
    rig.linger(stage.client("A"), "WATCH cart:1");
    stage.play("X SET cart:1 1; A TX SET cart:1 2 = nil");
    assertThat(rig.count("findings_total{rule=\"lingering-watch")).isZero();
  }
}
