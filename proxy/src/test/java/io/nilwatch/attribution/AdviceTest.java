package io.nilwatch.attribution;

import static io.nilwatch.Rig.run;
import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.Rig;
import io.nilwatch.attribution.Records.Found;
import io.nilwatch.kit.RawClient;
import io.nilwatch.telemetry.AdviceRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class AdviceTest {
  @RegisterExtension final Rig rig = new Rig();
  private final Records records = new Records(rig);

  @Test
  void aReleasedLeakIsAdvisedItsFixAndNoFlag() {
    rig.startReleasing();
    Found found = leakInto("SET order:502 hunter2");

    assertThat(found.verdict()).isEqualTo("cart:1 external_write confirmed");
    assertThat(found.lingered()).isTrue();
    AdviceRecord advice = found.advice();
    assertThat(advice.text())
        .containsSubsequence("on cart:*", "UNWATCH", "[SET order:*]", "docs/leaks.md", "--heal")
        .doesNotContain("--heal '");
    rig.awaitLogged("[SET order:*]");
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

  @Test
  void aLongTransactionShowsItsFirstCommands() {
    rig.startReleasing();
    String[] queued =
        "INCR a,PING,INCR b,INCR c,INCR d,INCR e,INCR f,INCR g,INCR h,INCR i".split(",");
    assertThat(leakInto(queued).advice().fix()).contains("[INCR a; INCR b;", "INCR g; ...]");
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

  private Found leakInto(String... transaction) {
    RawClient pooled = rig.connect();
    rig.linger(pooled, "WATCH cart:1");
    rig.direct("INCR cart:1");
    return records.abort(pooled, transaction);
  }
}
