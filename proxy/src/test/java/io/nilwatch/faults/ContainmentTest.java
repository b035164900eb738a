package io.nilwatch.faults;

import static io.nilwatch.Rig.COMMITTED;
import static io.nilwatch.Rig.NIL;
import static io.nilwatch.Rig.OK;
import static io.nilwatch.Rig.QUEUED;
import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.engine.MemoryConnection;
import io.nilwatch.engine.MemoryProxy;
import io.nilwatch.event.Conflict;
import io.nilwatch.event.Event;
import io.nilwatch.event.LoopEnd;
import io.nilwatch.session.Window;
import java.time.Duration;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What one connection, or a fault in attribution, can cost the others. */
class ContainmentTest {
  private static final int BUDGET = 400_000;

  @RegisterExtension final MemoryProxy proxy = new MemoryProxy();

  ContainmentTest() {
    proxy.bytesForWatches = BUDGET;
    proxy.answeredByHand = true;
  }

  private static Window watch(MemoryConnection connection, int keys) {
    String names = IntStream.range(0, keys).mapToObj(i -> " k" + i).collect(Collectors.joining());
    connection.exchange("WATCH" + names, OK);
    return connection.session().watches().live();
  }

  private static void transact(MemoryConnection connection, String result) {
    connection.exchange("MULTI", OK);
    connection.exchange("SET k0 1", QUEUED);
    connection.exchange("EXEC", result);
  }

  @Test
  void largeWindowsLeaveRoomForSmallOnesAndGiveTheirsBack() {
    MemoryConnection large = proxy.connect();
    assertThat(watch(large, 5000).isIncomplete()).isTrue();
    assertThat(watch(proxy.connect(), 100).isIncomplete()).isTrue();
    assertThat(watch(proxy.connect(), 10).isIncomplete()).isFalse();
    large.exchange("UNWATCH", OK);
    assertThat(watch(proxy.connect(), 100).isIncomplete()).isFalse();
  }

  @Test
  void smallWindowsAreBoundedToo() {
    List<Window> all = IntStream.range(0, 1000).mapToObj(i -> watch(proxy.connect(), 2)).toList();
    assertThat(all.get(999).isIncomplete()).isTrue();
    assertThat(all.stream().mapToInt(window -> window.keys().size()).sum()).isBetween(500, 800);
  }

  @Test
  void theKeysOfAbortedWindowsCountUntilTheirLoopsEnd() {
    for (int i = 0; i < 50; i++) {
      MemoryConnection connection = proxy.connect();
      watch(connection, 100);
      transact(connection, NIL);
    }
    assertThat(proxy.bytesSpent()).isBetween(BUDGET / 2L, 2L * BUDGET);
    proxy.pass(Duration.ofMinutes(5));
    assertThat(proxy.bytesSpent()).isZero();
    assertThat(proxy.reported(Conflict.class)).hasSize(50);
    assertThat(proxy.reported(LoopEnd.class)).hasSize(50);
  }

  @ParameterizedTest
  @ValueSource(
      classes = {Event.TransactionEnded.class, Long.class, Event.Count.class, Conflict.class})
  void aFaultInAttributionIsReportedAndTheSessionStillFollowed(Class<?> faulty) {
    proxy.onEvent =
        event -> {
          if (faulty.isInstance(event)) {
            throw new IllegalStateException("a bug");
          }
        };
    MemoryConnection connection = proxy.connect();
    for (String result : List.of(COMMITTED, NIL, COMMITTED)) {
      assertThat(watch(connection, 2).keys()).hasSize(2);
      transact(connection, result);
      assertThat(connection.session().watches().isEmpty()).isTrue();
    }
    proxy.pass(Duration.ofMinutes(5));
    assertThat(proxy.takeBugs()).hasSize(1);
    assertThat(proxy.bytesSpent()).isZero();
  }
}
