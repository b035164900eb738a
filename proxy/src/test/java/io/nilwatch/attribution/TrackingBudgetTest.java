package io.nilwatch.attribution;

import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.command.Key;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class TrackingBudgetTest {
  private final TrackingBudget trackingBudget = new TrackingBudget();

  @Test
  void aPatternThatIsNeverWrittenLeavesRoomForOthers() {
    assertThat(admitted("lock:", 0, false)).isEqualTo(TrackingBudget.PER_PATTERN);
    assertThat(admitted("cart:", 0, false)).isEqualTo(TrackingBudget.PER_PATTERN);
  }

  @Test
  void aWriteFreesItsEntryAndAFlushFreesAll() {
    admitted("lock:", 0, false);
    trackingBudget.remove(new Key("lock:7"));
    assertThat(admitted("lock:", 100_000, false)).isOne();
    trackingBudget.clear();
    assertThat(admitted("lock:", 200_000, false)).isEqualTo(TrackingBudget.PER_PATTERN);
  }

  @Test
  void onlyContendedKeysGetPastTheTotalAndOnlySoFar() {
    long admitted =
        Stream.of("a:", "b:", "c:", "d:", "e:").mapToLong(p -> admitted(p, 0, false)).sum();
    assertThat(admitted).isEqualTo(TrackingBudget.FOR_ALL_PATTERNS);
    assertThat(admitted("f:", 0, true)).isEqualTo(TrackingBudget.FOR_CONTENDED_KEYS);
  }

  @Test
  void aLongKeyCountsAsSeveral() {
    assertThat(admitted("x".repeat(400) + ":", 0, false)).isEqualTo(TrackingBudget.PER_PATTERN / 4);
  }

  private long admitted(String prefix, int from, boolean contended) {
    return IntStream.range(from, from + 2 * TrackingBudget.PER_PATTERN)
        .filter(id -> trackingBudget.admit(new Key(prefix + id), key -> contended))
        .count();
  }
}
