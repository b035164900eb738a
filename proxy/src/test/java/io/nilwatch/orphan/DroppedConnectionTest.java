package io.nilwatch.orphan;

import static io.nilwatch.Rig.COMMITTED;
import static io.nilwatch.Rig.run;
import static io.nilwatch.Rig.transaction;
import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.Rig;
import io.nilwatch.kit.RawClient;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Windows that Redis drops while the proxy runs. */
class DroppedConnectionTest {
  private static final String REFUSED = "-EXECABORT Transaction discarded by nilwatch";

  @RegisterExtension final Rig rig = new Rig();

  private void dropAfter(String... commands) {
    RawClient client = rig.connect();
    String id = client.text("CLIENT", "ID");
    run(client, commands);
    rig.direct("CLIENT KILL ID " + id);
    assertThat(client.readToEnd()).isEmpty();
  }

  @Test
  void onlyANewConnectionThatWritesItsKeyUnwatchedIsRefusedAndOnlyOnce() {
    RawClient older = rig.start("--orphan-timeout", "1h").connect("PING");
    dropAfter("WATCH n");

    assertThat(transaction(older, "SET n 1")).isEqualTo(COMMITTED);
    assertThat(transaction(rig.connect("WATCH n"), "SET n 2")).isEqualTo(COMMITTED);
    assertThat(transaction(rig.connect("WATCH z"), "SET z 2")).isEqualTo(COMMITTED);
    assertThat(transaction(rig.connect("UNWATCH"), "SET n 3")).isEqualTo(COMMITTED);
    assertThat(transaction(rig.connect(), "SET z 3")).isEqualTo(COMMITTED);
    assertThat(transaction(rig.connect("SELECT 1"), "SET n 3")).isEqualTo(COMMITTED);
    RawClient newer = rig.connect("SET n 4");
    newer.sendRaw("MULTI\r\nSET n 5\r\nEXEC\r\nGET n\r\n");
    assertThat(newer.read(3).subList(1, 3))
        .allMatch(reply -> reply.startsWith(REFUSED) && reply.contains("Redis closed it"));
    assertThat(newer.read()).isEqualTo("$1\r\n4\r\n");
    assertThat(transaction(newer, "SET n 6")).isEqualTo(COMMITTED);
    assertThat(rig.lastConflict().get("cause").getAsString()).isEqualTo("guard_lost");
    assertThat(rig.count("guards_lost_total")).isEqualTo(1);
  }

  @Test
  void aWindowThatItsClientEndsIsNoOrphan() {
    rig.start("--orphan-timeout", "1h").connect("WATCH n").close();
    assertThat(rig.connect("WATCH n", "QUIT").readToEnd()).isEmpty();
    dropAfter("WATCH n", "UNWATCH", "MULTI");
    rig.awaitCount("connections_closed_total", 3);
    assertThat(transaction(rig.connect(), "SET n 1")).isEqualTo(COMMITTED);
  }

  @Test
  void theRestOfACutTransactionDoesNotRunOutsideMulti() {
    rig.start("--orphan-timeout", "1h");
    dropAfter("WATCH n", "MULTI", "SET a 1");

    RawClient atOnce = rig.connect();
    atOnce.sendRaw("SET b 1\r\nGET n\r\nSET n 1\r\nEXEC\r\nPING\r\n");
    assertThat(atOnce.read(4)).allMatch(reply -> reply.startsWith(REFUSED));
    assertThat(atOnce.read()).isEqualTo("+PONG\r\n");
    RawClient large = rig.connect();
    assertThat(large.call("SET", "n", "x".repeat(2 << 20))).startsWith(REFUSED);
    assertThat(large.text("DBSIZE")).isEqualTo("0");

    assertThat(rig.connect().call("SET", "other", "x".repeat(2 << 20))).isEqualTo(Rig.OK);
    run(large, "SET n 1");
    run(rig.connect(), "SET other 1", "SET other 2");
  }

  @Test
  void aConnectionThatIsOnlyForwardedIsCoveredOnBothSidesOfTheFault() {
    rig.start("--orphan-timeout", "1h");
    String unobserve = "CLIENT REPLY OFF\r\nSELECT 0\r\n";
    RawClient first = rig.connect("PING");
    String id = first.text("CLIENT", "ID");
    first.sendRaw(unobserve);
    run(first, "CLIENT REPLY ON", "WATCH n");
    rig.direct("CLIENT KILL ID " + id);
    assertThat(first.readToEnd()).isEmpty();

    RawClient second = rig.connect();
    second.sendRaw(unobserve);
    run(second, "CLIENT REPLY ON");
    assertThat(transaction(second, "SET n 1")).startsWith("-EXECABORT");
    assertThat(transaction(second, "SET n 2")).isEqualTo(COMMITTED);
  }

  @Test
  void theTimeRunsOutAndCanBeTurnedOff() {
    rig.start("--orphan-timeout", "50ms");
    dropAfter("WATCH n");
    rig.awaitLogged("have timed out");
    assertThat(transaction(rig.connect(), "SET n 1")).isEqualTo(COMMITTED);

    rig.stopProxy();
    rig.start("--orphan-timeout", "0s");
    dropAfter("WATCH n");
    assertThat(transaction(rig.connect(), "SET n 1")).isEqualTo(COMMITTED);
  }
}
