package io.nilwatch.lab.demo;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.nilwatch.kit.ChildProcess;
import io.nilwatch.kit.Programs;
import io.nilwatch.kit.RawClient;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** The quick start, run as the README gives it. */
class DemoIT {
  private static final Duration LIMIT = Duration.ofMinutes(4);

  @Test
  void showsEachOutcomeAndExits() throws IOException {
    // With the default, one stall of a busy machine can pause turns for the whole flash sale.
    Map<String, String> patient = Map.of("NILWATCH_TURN_WAIT", "10s");
    try (ChildProcess demo = ChildProcess.start(List.of(Programs.script("demo")), patient)) {
      int status = demo.awaitExit(LIMIT);

      assertThat(demo.output().lines().map(line -> line.strip().replaceAll(" {2,}", " | ")))
          .containsSubsequence(
              "which key | - | stock:7 | stock:7",
              "who wrote it | - | warehouse, INCRBY | warehouse, INCRBY",
              "line that lost" + cellsFor("ConflictScene.java", "buyer.watch("),
              "line that wrote" + cellsFor("ConflictScene.java", "restocker.incrBy("),
              "orders dropped | 8 of 8 | 0 of 8 | 0 of 8",
              "leaked key | - | cart:* | cart:*",
              "line that leaks" + cellsFor("Storefront.java", "redis.watch("),
              "watches released | 0 of 8 | 8 of 8 | 8 of 8",
              "changes overwritten | 0 of 4 | 0 of 4 | 0 of 4",
              "EXEC | committed unguarded | EXECABORT | EXECABORT",
              "retry, no WATCH | - | retry-without-watch | retry-without-watch",
              "loop to add one | - | atomic-alternative | atomic-alternative",
              "first EXEC | committed | EXECABORT | EXECABORT",
              "balance | 1 | 101 | 101",
              "which pod | - | warehouse-1 | warehouse-1",
              "who wrote it | - | restock, INCRBY | restock, INCRBY",
              "tickets sold twice | 0 | 0 | 0",
              "Every outcome is as promised.");
      List<Integer> gaveUp =
          Pattern.compile("buyers who gave up +(\\d+) +(\\d+) +(\\d+)")
              .matcher(demo.output())
              .results()
              .flatMap(row -> Stream.of(row.group(1), row.group(2), row.group(3)))
              .map(Integer::valueOf)
              .toList();
      assertThat(gaveUp.get(2)).as("with turns").isLessThan(gaveUp.get(1) / 2);
      assertThat(status).isZero();
    }
  }

  private static String cellsFor(String file, String code) throws IOException {
    Path source = Path.of(Programs.file("lab/programs/src/main/java/io/nilwatch/lab/demo/" + file));
    long before =
        Files.readAllLines(source).stream().takeWhile(line -> !line.contains(code)).count();
    return " | -" + (" | " + file + ":" + (before + 1)).repeat(2);
  }

  @Test
  @EnabledIfSystemProperty(named = "nilwatch.long", matches = "true")
  void keepServesOnThePrintedPortsUntilStopped() {
    try (ChildProcess demo = ChildProcess.start(List.of(Programs.script("demo"), "--keep"))) {
      await().atMost(LIMIT).until(() -> !demo.isAlive() || demo.output().contains("Ctrl-C"));
      List<Integer> ports =
          Pattern.compile("redis-cli -p (\\d+)")
              .matcher(demo.output())
              .results()
              .map(match -> Integer.valueOf(match.group(1)))
              .toList();
      assertThat(ports).as(demo.output()).hasSize(3);
      for (int port : ports) {
        try (RawClient client = RawClient.connect(port)) {
          assertThat(client.text("GET", "stock:7")).isEqualTo("60");
        }
      }

      demo.terminate();
      demo.awaitExit(LIMIT);
      for (int port : ports) {
        assertThatThrownBy(() -> RawClient.connect(port)).isInstanceOf(UncheckedIOException.class);
      }
    }
  }
}
