package io.nilwatch.attribution;

import static io.nilwatch.Rig.NIL;
import static io.nilwatch.Rig.OK;
import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.engine.MemoryConnection;
import io.nilwatch.engine.MemoryProxy;
import io.nilwatch.event.Cause;
import io.nilwatch.event.Certainty;
import io.nilwatch.event.Conflict;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Orders of replies that a real server gives only by chance. */
class PendingVerdictsTest {
  @RegisterExtension final MemoryProxy proxy = new MemoryProxy();
  private final MemoryConnection loser = proxy.connect();
  private final MemoryConnection winner = proxy.connect();

  PendingVerdictsTest() {
    proxy.answeredByHand = true;
  }

  private void lose(Runnable afterWatch) {
    loser.exchange("WATCH k", OK);
    afterWatch.run();
    loser.exchange("MULTI", OK);
    loser.exchange("EXEC", NIL);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aWriteThatIsAnsweredJustAfterTheNilExplainsItWithoutAQuestion(boolean sentBeforeWatch) {
    if (sentBeforeWatch) {
      winner.send("SET k 1");
      lose(() -> {});
    } else {
      lose(() -> winner.send("SET k 1"));
    }
    winner.receive(OK);
    proxy.pass(Duration.ofMinutes(5));

    assertThat(proxy.linesWanted).isZero();
    Conflict conflict = proxy.reported(Conflict.class).get(0);
    assertThat(conflict.cause()).isEqualTo(Cause.LOCAL_WRITE);
    assertThat(conflict.writer().certainty()).isEqualTo(Certainty.PROBABLE);
  }

  @Test
  void everyNilThatNothingExplainsIsAskedAboutAndRecorded() {
    for (int i = 0; i < 3; i++) {
      lose(() -> {});
    }
    proxy.pass(Duration.ofMinutes(5));

    assertThat(proxy.linesWanted).isPositive();
    assertThat(proxy.reported(Conflict.class))
        .extracting(found -> found.attempt().number())
        .containsExactly(1, 2, 3);
    assertThat(proxy.bytesSpent()).isZero();
  }
}
