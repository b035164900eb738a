package io.nilwatch.attribution;

import static io.nilwatch.Rig.NIL;
import static io.nilwatch.Rig.OK;
import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.faults.Desk;
import io.nilwatch.kit.RawClient;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Orders of replies that a real server gives only by chance. */
class PendingVerdictsTest {
  private final Desk desk = new Desk(1 << 20, event -> {});
  private final Desk.Connection loser = desk.connect();
  private final Desk.Connection winner = desk.connect();

  private void send(Desk.Connection connection, String command) {
    desk.tick();
    connection.send(RawClient.encode(command.split(" ")));
  }

  private void lose(Runnable afterWatch) {
    send(loser, "WATCH k");
    loser.receive(OK);
    afterWatch.run();
    send(loser, "MULTI");
    loser.receive(OK);
    send(loser, "EXEC");
    loser.receive(NIL);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aWriteThatIsAnsweredJustAfterTheNilExplainsItWithoutAQuestion(boolean sentBeforeWatch) {
    if (sentBeforeWatch) {
      send(winner, "SET k 1");
      lose(() -> {});
    } else {
      lose(() -> send(winner, "SET k 1"));
    }
    winner.receive(OK);
    desk.letTimePass();

    assertThat(desk.linesWanted).isZero();
    Conflict conflict = desk.conflicts.get(0);
    assertThat(conflict.cause()).isEqualTo(Cause.LOCAL_WRITE);
    assertThat(conflict.writer().certainty()).isEqualTo(Certainty.PROBABLE);
  }

  @Test
  void everyNilThatNothingExplainsIsAskedAboutAndRecorded() {
    for (int i = 0; i < 3; i++) {
      lose(() -> {});
    }
    desk.letTimePass();

    assertThat(desk.linesWanted).isPositive();
    assertThat(desk.conflicts)
        .extracting(found -> found.attempt().number())
        .containsExactly(1, 2, 3);
    assertThat(desk.bytesSpent()).isZero();
  }
}
