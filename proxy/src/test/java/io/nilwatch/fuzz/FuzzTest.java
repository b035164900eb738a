package io.nilwatch.fuzz;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.Rig;
import io.nilwatch.fleet.Messages;
import io.nilwatch.kit.ChildProcess;
import io.nilwatch.kit.RawClient;
import io.nilwatch.kit.RedisServer;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Random;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Runs each target under Jazzer. A finding is printed with its input. */
@Timeout(3600)
class FuzzTest {
  private static final int SCALE =
      Integer.getInteger("nilwatch.fuzz.scale", Boolean.getBoolean("nilwatch.long") ? 100 : 1);
  private static final int SEED = Integer.getInteger("nilwatch.fuzz.seed", 1);

  private static final String SUBJECTS =
      "io.nilwatch.fleet.**:"
          + "io.nilwatch.resp.**:io.nilwatch.command.**:io.nilwatch.session.**:io.nilwatch.attribution.**"
          + ":io.nilwatch.tracking.**:io.nilwatch.retry.**"
          + ":io.nilwatch.history.**:io.nilwatch.guard.**:io.nilwatch.orphan.**:io.nilwatch.engine.**";

  private static final Pattern OF_OTHER_TESTS =
      Pattern.compile(
          "/(selenium|redisson|spring|testcontainers|docker|byte-buddy|reactor|rxjava|lettuce|jedis"
              + "|archunit|guava|jackson|commons|protobuf|jna|kryo)[^/]*\\.jar$");

  @TempDir Path findings;

  @Test
  void theScannerAndRedisAgreeOnWhereCommandsEnd() throws IOException {
    try (RedisServer redis = RedisServer.start();
        RawClient admin = redis.connect()) {
      admin.text("ACL", "SETUSER", "default", "-@all");
      fuzz(CommandEnds.class, 300, 16, redis.port());
    }
  }

  @Test
  void requestsReadTheSameInPiecesAndByTheShortCut() throws IOException {
    fuzz(Requests.class, 600, 24, 0);
  }

  @Test
  void repliesReadTheSameInPiecesAndByTheShortCut() throws IOException {
    fuzz(Replies.class, 1000, 24, 0);
  }

  @Test
  void aSessionSurvivesAnyReplies() throws IOException {
    fuzz(Sessions.class, 1000, 48, 0);
  }

  @Test
  void theFleetsDecoderSurvivesAnyBytes() throws IOException {
    fuzz(Messages.class, 2000, 128, 0);
  }

  @Test
  void aMembersEmptyListOfFieldsReadsAsUnknown() {
    Messages.fuzzerTestOneInput(
        Base64.getDecoder()
            .decode(
                "AwAAAQAAAAAAAAAAAAEAAAAAAAAAAAEkAAAAAAAA/wYD2AAAADAAfxAAAAAAAAEAAAEAAQAAAAAAAAA="));
  }

  @Test
  void aSessionSurvivesAServerThatQueuesWatch() {
    Sessions.check(List.of("MULTI", Rig.OK, "WATCH a", Rig.QUEUED, "EXEC", Rig.COMMITTED));
  }

  @Test
  void aSessionSurvivesAnswersToWatchThatRedisNeverGives() {
    Sessions.check(List.of("WATCH", ":1\r\n", "pause"));
    String subscribed = ">3\r\n$9\r\nsubscribe\r\n$1\r\nb\r\n:2\r\n";
    Sessions.check(List.of(subscribed, "WATCH a b", Rig.COMMITTED, "drop"));
  }

  @Test
  void aSizeThatWouldOverflowIsMalformed() {
    assertThat(Replies.read("$9223372036854775807\r\n", 1, 1)).containsExactly("MALFORMED");
    assertThat(Replies.read(":9223372036854775807\r\n", 1, 1)).contains("END 22");
  }

  /** Left alone, the fuzzer would take most of a short run to reach inputs of this length. */
  private Path corpus(int length) throws IOException {
    Path corpus = Files.createDirectory(findings.resolve("corpus"));
    Random random = new Random(SEED);
    for (int i = 0; i < 50; i++) {
      byte[] input = new byte[length];
      random.nextBytes(input);
      Files.write(corpus.resolve("seed" + i), input);
    }
    return corpus;
  }

  /**
   * Jazzer reads every class on it as it starts, so the large libraries of other tests stay off.
   */
  private static String classPath() {
    return Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
        .filter(entry -> !OF_OTHER_TESTS.matcher(entry).find())
        .collect(joining(File.pathSeparator));
  }

  private void fuzz(Class<?> target, int runs, int maxLength, int redisPort) throws IOException {
    List<String> command =
        List.of(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-XX:TieredStopAtLevel=1",
            "-XX:+UseSerialGC",
            "-D" + CommandEnds.PORT + "=" + redisPort,
            "-cp",
            classPath(),
            "com.code_intelligence.jazzer.Jazzer",
            "--target_class=" + target.getName(),
            "--instrumentation_includes=" + SUBJECTS,
            "--custom_hook_includes=" + SUBJECTS,
            "--reproducer_path=" + findings,
            "-artifact_prefix=" + findings + "/",
            "-seed=" + SEED,
            "-runs=" + runs * SCALE,
            // Rereading the corpus goes by the clock, and makes no two runs alike.
            "-reload=0",
            "-max_len=" + maxLength,
            corpus(maxLength).toString());
    try (ChildProcess jazzer = ChildProcess.start(command)) {
      int status = jazzer.awaitExit(Duration.ofHours(1));
      String output = jazzer.output().replaceAll("(?m)^(#\\d+\t(NEW|REDUCE)|INFO: ).*\n", "");
      assertThat(status).as(output).isZero();
      Matcher done = Pattern.compile("#(\\d+)\tDONE +cov: \\d{2,}").matcher(output);
      assertThat(done.find()).as(output).isTrue();
      assertThat(Long.parseLong(done.group(1))).isGreaterThanOrEqualTo((long) runs * SCALE);
      output
          .lines()
          .filter(line -> line.contains("DONE"))
          .forEach(line -> System.out.println(target.getSimpleName() + " " + line));
    }
  }
}
