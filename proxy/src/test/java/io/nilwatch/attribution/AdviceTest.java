package io.nilwatch.attribution;

import static io.nilwatch.Rig.run;
import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.OrdinaryUse;
import io.nilwatch.Rig;
import io.nilwatch.attribution.Records.Found;
import io.nilwatch.kit.RawClient;
import io.nilwatch.telemetry.AdviceRecord;
import io.nilwatch.telemetry.AdviceRecord.Aborted;
import io.nilwatch.telemetry.AdviceRecord.Usage;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AdviceTest {
  @RegisterExtension final Rig rig = new Rig();
  private final Records records = new Records(rig);

  @Test
  void aReleasedLeakOnAnOrdinaryPatternIsAdvisedHealWithWhatItCovers() {
    startWithOrdinaryUse();
    leakInto("SET order:501 hunter2");
    leakInto("INCR stats", "LPUSH audit:77 hunter2");
    Found found = leakInto("SET order:502 hunter2");

    assertThat(found.verdict()).isEqualTo("cart:1 external_write confirmed");
    assertThat(found.lingered()).isTrue();
    AdviceRecord advice = found.advice();
    assertThat(advice.flag()).isEqualTo("--heal 'cart:*'");
    assertThat(advice.usage()).isEqualTo(new Usage(OrdinaryUse.ENOUGH, 0, 0, 0, 0, 0));
    assertThat(advice.wouldLetThrough())
        .containsExactly(
            new Aborted("SET order:*", 2), new Aborted("INCR stats; LPUSH audit:*", 1));
    assertThat(advice.text())
        .containsSubsequence("UNWATCH", "an update is lost", "2 x [SET order:*]", advice.flag());
    rig.awaitLogged("LPUSH audit:*");
    assertThat(advice.toString() + rig.log).doesNotContain("hunter2");
  }

  @Test
  void adviceLeadsWithWhoLeakedAndTheirLastCommands() {
    RawClient pooled =
        rig.start().connect("CLIENT SETNAME checkout", "WATCH cart:1", "HGET cart:1 hunter2");
    run(pooled, "GET session:0f1e2d3c4b5a", "MGET a b", "SET c hunter2", "CLIENT SETNAME orders");
    for (int i = 0; i < 20; i++) {
      run(pooled, "GET later:" + i);
    }
    rig.direct("INCR cart:1");

    AdviceRecord advice = records.abort(pooled, "INCR other").advice();
    assertThat(advice.client().name()).isEqualTo("checkout");
    assertThat(String.join("; ", advice.lastCommands()))
        .matches("WATCH cart:1; HGET cart:1; GET session:\\[redacted:\\S+]; MGET a \\.{3}; SET c");
    assertThat(advice.text())
        .startsWith("If client \"checkout@")
        .contains("UNWATCH after [WATCH cart:1; HGET cart:1;")
        .doesNotContain("hunter2", "0f1e2d3c4b5a");
  }

  @Test
  void aConnectionsOwnWriteSuggestsNoLeak() {
    RawClient client = rig.start("--release-after", "1h").connect("WATCH k", "SET k 1");
    Found found = records.abort(client, "INCR other");
    assertThat(found.verdict()).startsWith("k own_write");
    assertThat(found.advice()).isNull();
  }

  @Test
  void aBorrowersWriteToALeakedKeyStillSuggestsTheLeak() {
    RawClient pooled = rig.startReleasing().connect();
    rig.linger(pooled, "WATCH k");
    run(pooled, "SET k 1");
    assertThat(records.abort(pooled, "INCR other").advice().lastCommands()).contains("WATCH k");
  }

  @Test
  void onlyTheLastCommandsAreKeptAndGapsShow() {
    RawClient client = rig.start().connect("WATCH k", "TYPE k", "TTL k");
    run(client, "GET a", "GET b", "GET c", "GET d", "GET e", "EXISTS k", "GET " + "x".repeat(201));
    rig.direct("INCR k");

    assertThat(records.abort(client, "INCR other").advice().lastCommands())
        .containsExactly(
            "TYPE k", "TTL k", "GET a", "GET b", "GET c", "...", "EXISTS k", "GET ...");
  }

  @Test
  void theCommandsAreThoseOfTheLeakAndNotOfTheBorrowersOwnWindow() {
    RawClient pooled = rig.startReleasing().connect();
    long released = rig.count("windows_released_total");
    pooled.sendRaw("WATCH cart:1\r\nGET cart:1\r\n");
    pooled.read(2);
    rig.awaitCount("windows_released_total", released + 1);
    rig.linger(pooled, "WATCH stock:7");
    rig.connect("INCR cart:1");

    assertThat(records.abort(pooled, "INCR stock:7").advice().lastCommands())
        .containsExactly("WATCH cart:1", "GET cart:1");
  }

  /** {@code ~} is a pause past release-after. */
  @ParameterizedTest
  @CsvSource({
    "WATCH cart:2|MULTI|INCR other|EXEC, drop that guard",
    "WATCH cart:2|~|MULTI|INCR other|EXEC, drop that guard",
    "WATCH cart:2 stock:2|MULTI|INCR stock:2|EXEC, drop that guard",
    "WATCH cart:2:lock|MULTI|INCR other|EXEC, drop that guard",
    "WATCH cart:lock|MULTI|INCR other|EXEC, drop that guard",
    "WATCH cart:2|WATCH cart:2|MULTI|INCR cart:2|EXEC, drop the first watch",
    "WATCH cart:2|~|WATCH cart:2|MULTI|INCR cart:2|EXEC, drop the first watch",
    "WATCH cart:2|INCR cart:2|UNWATCH, before MULTI",
    "WATCH cart:2|MULTI|EXEC, empty transactions",
    "WATCH cart:2|MULTI|PING|EXEC, empty transactions"
  })
  void oneOtherUseOfAnyKeyThatTheGlobMatchesMeansNoFlag(String steps, String reason) {
    RawClient client = startWithOrdinaryUse();
    long released = rig.count("windows_released_total");
    for (String step : steps.split("\\|")) {
      if (step.equals("~")) {
        rig.awaitCount("windows_released_total", released + 1);
      } else {
        run(client, step);
      }
    }
    AdviceRecord advice = leakInto("INCR other").advice();
    assertThat(advice.flag()).isNull();
    assertThat(advice.text()).contains(reason).doesNotContain("--heal");
  }

  @Test
  void aGuardOnAnotherPatternDoesNotCount() {
    run(startWithOrdinaryUse(), "WATCH lock:1", "MULTI", "INCR other", "EXEC");
    assertThat(leakInto("INCR other").advice().flag()).isEqualTo("--heal 'cart:*'");
  }

  @Test
  void aFlagIsWithdrawnWhenTheRetryShowsAGuard() {
    RawClient client = startWithOrdinaryUse();
    leakInto("INCR other");
    assertThat(rig.get("/api/summary")).contains("--heal");

    run(client, "WATCH cart:1", "MULTI", "INCR other", "EXEC");
    assertThat(rig.get("/api/summary")).contains("drop that guard").doesNotContain("--heal");
    rig.awaitLogged("Do not use the flag offered for cart:*");
  }

  @Test
  void aWindowThatHadNotLingeredGetsNoFlag() {
    RawClient client = rig.start().connect();
    OrdinaryUse.of(client, "cart:");
    run(client, "WATCH cart:1");
    rig.direct("INCR cart:1");

    assertThat(records.abort(client, "INCR other").advice().text())
        .contains("had not lingered")
        .doesNotContain("--heal");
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
  void noAdviceWhenTheTransactionNamesAKeyOfItsWindow() {
    RawClient client = rig.start().connect("WATCH lock:1 cart:1");
    rig.connect("INCR lock:1");

    assertThat(records.abort(client, "INCR cart:1").advice()).isNull();
  }

  private RawClient startWithOrdinaryUse() {
    RawClient client = rig.startReleasing().connect();
    OrdinaryUse.of(client, "cart:");
    return client;
  }

  private Found leakInto(String... transaction) {
    RawClient pooled = rig.connect();
    rig.linger(pooled, "WATCH cart:1");
    rig.direct("INCR cart:1");
    return records.abort(pooled, transaction);
  }
}
