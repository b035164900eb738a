package io.nilwatch.lab.soak;

import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.kit.Usage;
import java.util.List;
import java.util.function.LongFunction;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class DriftTest {
  private static final long MIB = 1 << 20;

  @Test
  void aSteadyLeakOfAnyResourceIsGrowth() {
    assertThat(growing(i -> new Usage(i * MIB / 10, 0, 0))).containsExactly("heap, KiB");
    assertThat(growing(i -> new Usage(0, i * MIB, 0))).containsExactly("direct, KiB");
    assertThat(growing(i -> new Usage(0, 0, 4 * i))).containsExactly("descriptors");
  }

  @Test
  void aCacheThatFillsAndASpikeAreNot() {
    assertThat(growing(i -> new Usage(Math.min(i, 20) * MIB, 0, i == 39 ? 900 : 50))).isEmpty();
  }

  private static List<String> growing(LongFunction<Usage> sample) {
    List<Drift> drifts = Drift.of(LongStream.range(0, 40).mapToObj(sample).toList());
    return drifts.stream().filter(drift -> !drift.isFlat()).map(Drift::name).toList();
  }
}
