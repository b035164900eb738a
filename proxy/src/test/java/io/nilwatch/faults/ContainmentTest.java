package io.nilwatch.faults;

import static io.nilwatch.Rig.COMMITTED;
import static io.nilwatch.Rig.NIL;
import static io.nilwatch.Rig.OK;
import static io.nilwatch.Rig.QUEUED;
import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.kit.RawClient;
import io.nilwatch.session.Window;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What one connection, or a fault in attribution, can cost the others. */
class ContainmentTest {
  private static final int BUDGET = 400_000;

  private final List<String> events = new ArrayList<>();
  private final Desk desk = new Desk(BUDGET, events::add);

  private static void exchange(Desk.Connection connection, String command, String reply) {
    connection.send(RawClient.encode(command.split(" ")));
    connection.receive(reply);
  }

  private static Window watch(Desk.Connection connection, int keys) {
    String names = IntStream.range(0, keys).mapToObj(i -> " k" + i).collect(Collectors.joining());
    exchange(connection, "WATCH" + names, OK);
    return connection.session.watches().live();
  }

  private static void transact(Desk.Connection connection, String result) {
    exchange(connection, "MULTI", OK);
    exchange(connection, "SET k0 1", QUEUED);
    exchange(connection, "EXEC", result);
  }

  @Test
  void largeWindowsLeaveRoomForSmallOnesAndGiveTheirsBack() {
    Desk.Connection large = desk.connect();
    assertThat(watch(large, 5000).isIncomplete()).isTrue();
    assertThat(watch(desk.connect(), 100).isIncomplete()).isTrue();
    assertThat(watch(desk.connect(), 10).isIncomplete()).isFalse();
    exchange(large, "UNWATCH", OK);
    assertThat(watch(desk.connect(), 100).isIncomplete()).isFalse();
  }

  @Test
  void smallWindowsAreBoundedToo() {
    List<Window> all = IntStream.range(0, 1000).mapToObj(i -> watch(desk.connect(), 2)).toList();
    assertThat(all.get(999).isIncomplete()).isTrue();
    assertThat(all.stream().mapToInt(window -> window.keys().size()).sum()).isBetween(500, 800);
  }

  @Test
  void theKeysOfAbortedWindowsCountUntilTheirLoopsEnd() {
    for (int i = 0; i < 50; i++) {
      Desk.Connection connection = desk.connect();
      watch(connection, 100);
      transact(connection, NIL);
    }
    assertThat(desk.bytesSpent()).isBetween(BUDGET / 2L, 2L * BUDGET);
    desk.letTimePass();
    assertThat(desk.bytesSpent()).isZero();
    assertThat(Collections.frequency(events, "onConflict")).isEqualTo(50);
    assertThat(Collections.frequency(events, "onLoopAbandoned")).isEqualTo(50);
  }

  @ParameterizedTest
  @ValueSource(strings = {"onTransaction", "onWindowClosed", "onFirstTryCommit", "onConflict"})
  void aFaultInAttributionIsReportedAndTheSessionStillFollowed(String faulty) {
    Desk broken =
        new Desk(
            BUDGET,
            event -> {
              if (event.equals(faulty)) {
                throw new IllegalStateException("a bug");
              }
            });
    Desk.Connection connection = broken.connect();
    for (String result : List.of(COMMITTED, NIL, COMMITTED)) {
      assertThat(watch(connection, 2).keys()).hasSize(2);
      transact(connection, result);
      assertThat(connection.session.watches().isEmpty()).isTrue();
    }
    broken.letTimePass();
    assertThat(broken.bugs).hasSize(1);
    assertThat(broken.bytesSpent()).isZero();
  }
}
