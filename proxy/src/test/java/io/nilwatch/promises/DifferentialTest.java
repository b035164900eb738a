package io.nilwatch.promises;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.fail;

import io.nilwatch.Rig;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

class DifferentialTest {
  private static final int LANES = Mode.values().length * (Lanes.LONG ? 3 : 1);
  private static final long FIRST_SEED = Long.getLong("nilwatch.seed", 1);
  private static final int TRANSACTIONS =
      Integer.getInteger("nilwatch.transactions", Lanes.LONG ? 100_000 : 3_000);

  @Test
  @Timeout(value = 2, unit = TimeUnit.HOURS)
  void everyReplyByteAndTheDataAreTheSameThroughTheProxy() throws Exception {
    Lanes.run(IntStream.range(0, LANES).boxed().toList(), DifferentialTest::check);
  }

  private static void check(int lane) throws Exception {
    Mode mode = Mode.values()[lane % Mode.values().length];
    try (Differential tester = new Differential(Build.SHIPPED, mode)) {
      int transactions = 0;
      for (long seed = FIRST_SEED + lane; transactions * LANES < TRANSACTIONS; seed += LANES) {
        Program program = Generator.generate(mode, seed);
        assertThat(mode.isTransparentTo(program)).as("seed %d obeys %s", seed, mode).isTrue();
        Optional<Difference> found = tester.compare(program);
        if (found.isPresent()) {
          fail("Seed %d differs in mode %s:%n%s", seed, mode, tester.shrink(found.get()));
        }
        transactions =
            mode.enforces()
                ? (int) tester.proxy.count("transactions_total")
                : transactions + program.transactions();
      }
      Rig proxy = tester.proxy;
      long released = proxy.count("windows_released_total");
      long resumed = proxy.count("windows_resumed_total");
      long nils = proxy.count("transactions_total{guarded=\"true\",outcome=\"conflict");
      System.out.printf(
          "%s, %s: no difference in %d transactions (%d nil), %d releases, %d resumes%n",
          tester.serverName(), mode, transactions, nils, released, resumed);
      assertThat(proxy.count("internal_errors_total")).as(proxy.log::toString).isZero();
      assertThat(List.of(released, resumed, nils))
          .as("releases, resumes and nils in mode %s", mode)
          .allMatch(count -> count >= TRANSACTIONS / LANES / (mode.enforces() ? 200 : 50));
      assertThat(proxy.count("refusals_total") > 0)
          .as("refusals in mode %s", mode)
          .isEqualTo(mode.enforces());
      assertThat(proxy.count("turn_wait_seconds_count") > 0)
          .as("turns in mode %s", mode)
          .isEqualTo(mode == Mode.TURNS);
    }
  }
}
