package io.nilwatch.tracking;

import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.command.Key;
import java.time.Duration;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RemovedPatternsTest {
  private final RemovedPatterns patterns = new RemovedPatterns();

  @Test
  void aPatternThatIsNeverWatchedAgainStopsCostingOtherKeysALookUp() {
    assertThat(patterns.isEmpty(0)).isTrue();
    patterns.add(Key.utf8("lease:1"), 0);

    assertThat(patterns.isEmpty(Duration.ofMinutes(9).toNanos())).isFalse();
    assertThat(patterns.isEmpty(Duration.ofMinutes(11).toNanos())).isTrue();
  }

  @Test
  void onlyKeysOfARemovedPatternUseUpTheRate() {
    patterns.add(Key.utf8("lease:1"), 0);

    assertThat(readingsOf("cart:", 0)).isZero();
    assertThat(readingsOf("lease:", 0)).isEqualTo(10_000);
    assertThat(readingsOf("lease:", Duration.ofSeconds(1).toNanos())).isEqualTo(2_000);
  }

  private long readingsOf(String prefix, long now) {
    return IntStream.range(0, 11_000)
        .filter(id -> patterns.wantsExpiryOf(Key.utf8(prefix + id), now))
        .count();
  }
}
