package io.nilwatch.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.kit.ChildProcess;
import io.nilwatch.kit.RawClient;
import io.nilwatch.kit.RedisServer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Runs each target under Jazzer. A finding is printed with its input. */
@Timeout(3600)
class FuzzTest {
  private static final int SCALE =
      Integer.getInteger("nilwatch.fuzz.scale", Boolean.getBoolean("nilwatch.long") ? 20 : 1);
  private static final int SEED = Integer.getInteger("nilwatch.fuzz.seed", 1);

  private static final String SUBJECTS =
      "io.nilwatch.resp.**:io.nilwatch.command.**:io.nilwatch.session.**:io.nilwatch.blame.**";

  @TempDir Path findings;

  @Test
  void theScannerAndRedisAgreeOnWhereCommandsEnd() {
    try (RedisServer redis = RedisServer.start();
        RawClient admin = redis.connect()) {
      admin.text("ACL", "SETUSER", "default", "-@all");
      fuzz(CommandEnds.class, 2000, 16, redis.port());
    }
  }

  @Test
  void requestsReadTheSameInPiecesAndByTheShortCut() {
    fuzz(Requests.class, 5000, 24, 0);
  }

  @Test
  void repliesReadTheSameInPiecesAndByTheShortCut() {
    fuzz(Replies.class, 5000, 24, 0);
  }

  @Test
  void aSessionSurvivesAnyReplies() {
    fuzz(Sessions.class, 10_000, 48, 0);
  }

  private void fuzz(Class<?> target, int runs, int maxLength, int redisPort) {
    List<String> command =
        List.of(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-XX:TieredStopAtLevel=1",
            "-XX:+UseSerialGC",
            "-D" + CommandEnds.PORT + "=" + redisPort,
            "-cp",
            System.getProperty("java.class.path"),
            "com.code_intelligence.jazzer.Jazzer",
            "--target_class=" + target.getName(),
            "--instrumentation_includes=" + SUBJECTS,
            "--custom_hook_includes=" + SUBJECTS,
            "--mutator_framework=false",
            "--reproducer_path=" + findings,
            "-artifact_prefix=" + findings + "/",
            "-seed=" + SEED,
            "-runs=" + runs * SCALE,
            "-max_len=" + maxLength,
            "-len_control=0");
    try (ChildProcess jazzer = ChildProcess.start(command)) {
      int status = jazzer.awaitExit(Duration.ofHours(1));
      String output = jazzer.output().replaceAll("(?m)^(#\\d+\t(NEW|REDUCE)|INFO: ).*\n", "");
      assertThat(status).as(output).isZero();
      assertThat(output).containsPattern("#" + runs * SCALE + "\tDONE +cov: \\d{2,}");
      output
          .lines()
          .filter(line -> line.contains("DONE"))
          .forEach(line -> System.out.println(target.getSimpleName() + " " + line));
    }
  }
}
