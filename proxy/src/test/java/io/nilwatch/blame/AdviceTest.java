package io.nilwatch.blame;

import static io.nilwatch.Rig.run;
import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.Rig;
import io.nilwatch.blame.Records.Found;
import io.nilwatch.blame.Records.Hint;
import io.nilwatch.kit.RawClient;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class AdviceTest {
  @RegisterExtension final Rig rig = new Rig();
  private final Records records = new Records(rig);

  @Test
  void aReleasedLeakIsAdvisedHeal() {
    RawClient client = rig.startReleasing().connect();
    rig.linger(client, "WATCH cart:1");
    rig.direct("INCR cart:1");

    Found found = records.abort(client, "INCR other");
    assertThat(found.verdict()).isEqualTo("cart:1 external_write confirmed");
    assertThat(found.lingered()).isTrue();
    assertThat(found.advice().flag()).isEqualTo("--heal 'cart:*'");
  }

  @Test
  void aLostGuardBlamesNoKeyAndGetsNoAdvice() {
    RawClient client = rig.startReleasing().connect();
    RawClient admin = rig.direct();
    rig.linger(client, "WATCH cart:1");
    rig.sides(admin).forEach(side -> run(admin, "CLIENT KILL ID " + side.split("[= ]")[1]));

    Found found = records.abort(client, "INCR other");
    assertThat(found.verdict()).isEqualTo("null guard_lost unknown");
    assertThat(found.advice()).isNull();
  }

  @Test
  void aFreshLeakIsAdvisedHealAtOnce() {
    assertThat(adviceAfter("WATCH cart:2", "MULTI", "INCR cart:2", "EXEC"))
        .isEqualTo(new Hint("--heal-at-once 'cart:*'", new Advice.Usage(1, 0, 0)));
  }

  @Test
  void noFlagForKeysThatGuardWhatTheyAreNot() {
    assertThat(adviceAfter("WATCH cart:2", "MULTI", "INCR other", "EXEC"))
        .isEqualTo(new Hint(null, new Advice.Usage(0, 1, 0)));
  }

  @Test
  void noFlagForKeysThatAreWatchedTwice() {
    assertThat(adviceAfter("WATCH cart:2", "WATCH cart:2", "MULTI", "INCR cart:2", "EXEC"))
        .isEqualTo(new Hint(null, new Advice.Usage(1, 0, 1)));
  }

  @Test
  void noAdviceWhenTheTransactionNamesAKeyOfItsWindow() {
    RawClient client = rig.start().connect("WATCH lock:1 cart:1");
    rig.connect("INCR lock:1");

    assertThat(records.abort(client, "INCR cart:1").advice()).isNull();
  }

  private Hint adviceAfter(String... earlierUse) {
    rig.start().connect(earlierUse);
    RawClient client = rig.connect("WATCH cart:1");
    rig.direct("INCR cart:1");
    return records.abort(client, "INCR other").advice();
  }
}
