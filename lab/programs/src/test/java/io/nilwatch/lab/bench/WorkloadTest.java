package io.nilwatch.lab.bench;

import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.kit.RawClient;
import io.nilwatch.kit.RedisServer;
import io.nilwatch.lab.Info;
import io.nilwatch.lab.bench.load.Generator;
import io.nilwatch.lab.bench.load.Plain;
import io.nilwatch.lab.bench.load.Tally;
import java.io.IOException;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** Checks the load generator's counts against Redis's own. Nothing timed is judged. */
class WorkloadTest {
  @Test
  void everyWorkloadCountsWhatRedisRan() throws IOException {
    try (RedisServer server = RedisServer.start();
        RawClient redis = server.connect()) {
      for (Workload workload : Workload.all(10)) {
        try (Generator generator = Generator.open(workload.traffic(), server.port(), redis)) {
          long before = Info.commandsRun(redis);
          Tally tally = generator.run(Duration.ofMillis(20));
          long run = Info.commandsRun(redis) - before - 1;

          assertThat(tally.executed()).as(workload.name()).isPositive().isEqualTo(run);
          assertThat(tally.operations()).as(workload.name()).isBetween(1L, tally.requests());
          if (workload.traffic() instanceof Plain plain) {
            assertThat(tally.operations() * plain.pipeline()).as(workload.name()).isEqualTo(run);
          }
          if (!workload.name().endsWith("contended")) {
            assertThat(tally.conflicts()).as(workload.name()).isZero();
          }
          generator.verify();
        }
      }
    }
  }
}
