package io.nilwatch.telemetry;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RecentConflictsTest {
  private final RecentConflicts recent = new RecentConflicts();

  @Test
  void everyConflictAfterTheLatestThatWasDroppedIsKept() {
    int all = RecentConflicts.LATEST + RecentConflicts.OLDER;
    ConflictRecord record = Events.peerConflict("cart:1", "worker", "pod");
    recent.add(record, 1);
    assertThat(recent.completeness(0)).isEqualTo(new Summary.Records(Text.ofMillis(0), false));
    for (int time = 2; time <= all; time++) {
      recent.add(record, time);
    }
    int dropped = RecentConflicts.OLDER / 2;
    assertThat(recent.completeness(0)).isEqualTo(new Summary.Records(Text.ofMillis(dropped), true));
    assertThat(recent.counted(dropped, all)).hasSize(all - dropped);
  }

  @Test
  void aHotKeyLeavesRoomForARareOneOfItsPattern() {
    add(2, i -> "cart:42");
    add(10_000, i -> "cart:7");
    assertThat(keys()).endsWith("cart:42", "cart:42");
  }

  @Test
  void aHotPatternWithEverNewKeysLeavesRoomForARareOne() {
    add(2, i -> "cart:42");
    add(10_000, i -> "order:" + i);
    assertThat(keys()).endsWith("cart:42", "cart:42");
  }

  @Test
  void soDoManyMildlyHotKeysAndPatterns() {
    add(2, i -> "cart:42");
    add(10_000, i -> "cart:" + (100 + i % 100));
    add(10_000, i -> Events.word(i % 20) + ":" + i);
    assertThat(keys()).endsWith("cart:42", "cart:42");
  }

  @Test
  void theLatestAreAllKeptAndTheRestIsBounded() {
    add(10_000, i -> Events.word(i));
    assertThat(keys()).hasSizeLessThan(RecentConflicts.LATEST + RecentConflicts.OLDER);
    assertThat(keys().subList(0, RecentConflicts.LATEST))
        .isEqualTo(IntStream.range(0, 1000).mapToObj(i -> Events.word(9999 - i)).toList());
  }

  @Test
  void largeRecordsAreBoundedInBytes() {
    add(2, i -> "cart:42");
    String service = "s".repeat(10_000);
    for (int i = 0; i < 3000; i++) {
      recent.add(Events.peerConflict("big:" + i, service, "pod"), 1);
    }
    assertThat(keys())
        .hasSizeLessThan((RecentConflicts.LATEST_BYTES + RecentConflicts.OLDER_BYTES) / 20_000)
        .endsWith("cart:42", "cart:42");
  }

  private void add(int times, IntFunction<String> key) {
    for (int i = 0; i < times; i++) {
      recent.add(Events.peerConflict(key.apply(i), "worker", "pod"), 1);
    }
  }

  private List<String> keys() {
    return recent.newest(Integer.MAX_VALUE).stream().map(ConflictRecord::key).toList();
  }
}
