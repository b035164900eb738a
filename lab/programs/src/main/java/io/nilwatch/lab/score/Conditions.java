package io.nilwatch.lab.score;

import io.nilwatch.kit.ChildProcess;
import io.nilwatch.kit.Programs;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What a fleet is up against. */
enum Conditions {
  LOOPBACK("One clock, no delay"),
  CLOCKS("Clocks minutes apart, and drifting"),
  CLOCKS_AND_DELAY("Clocks minutes apart, and up to 5 ms of uneven delay");

  /** The offset and the speed of each sidecar's clocks, as libfaketime reads them. */
  private static final List<String> FAKE_TIMES =
      List.of("+0", "+7m x1.0002", "-4m x0.9998", "+13m", "-90");

  /** The milliseconds to Redis and back. Lopsided paths mislead any estimate from a round trip. */
  private static final int[][] DELAYS = {{0, 0}, {5, 0}, {0, 5}, {1, 3}, {3, 1}};

  final String label;

  Conditions(String label) {
    this.label = label;
  }

  Map<String, String> environment(int sidecar) {
    return this == LOOPBACK
        ? Map.of()
        : Map.of(
            "LD_PRELOAD",
            libfaketime(),
            "FAKETIME",
            FAKE_TIMES.get(sidecar),
            "FAKETIME_DONT_FAKE_MONOTONIC",
            "0",
            // With this workaround for old C libraries, every timed wait of a JVM would spin.
            "FAKETIME_FORCE_MONOTONIC_FIX",
            "0");
  }

  @Nullable DelayedLink link(int sidecar, int redisPort) {
    return this == CLOCKS_AND_DELAY
        ? new DelayedLink(
            redisPort, Duration.ofMillis(DELAYS[sidecar][0]), Duration.ofMillis(DELAYS[sidecar][1]))
        : null;
  }

  private static String libfaketime() {
    List<String> lines =
        ChildProcess.run(List.of(Programs.script("fetch"), "--unpack", "libfaketime"))
            .lines()
            .toList();
    try (Stream<Path> files = Files.walk(Path.of(lines.get(lines.size() - 1)))) {
      return files
          .filter(file -> file.endsWith("libfaketimeMT.so.1"))
          .findFirst()
          .orElseThrow()
          .toString();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
