package io.nilwatch.guard;

import static io.nilwatch.Rig.COMMITTED;
import static io.nilwatch.Rig.NIL;
import static io.nilwatch.Rig.call;
import static io.nilwatch.Rig.patiently;
import static io.nilwatch.Rig.run;
import static io.nilwatch.Rig.transaction;
import static io.nilwatch.kit.RawClient.encode;
import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.Forwarder;
import io.nilwatch.Rig;
import io.nilwatch.kit.RawClient;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Servers that differ from Redis. Each is a stand-in: a real Redis, with its traffic edited. */
class OtherServersTest {
  private static final String MARK = encode("ECHO", "stand-in");
  private static final String MARKED = "$8\r\nstand-in\r\n";

  @RegisterExtension final Rig rig = new Rig();
  private Forwarder standIn;

  @BeforeEach
  void openStandIn() throws IOException {
    standIn = rig.closing(new Forwarder(rig.redis().port()));
  }

  /** As Valkey 9.2 is to: the condition "on" holds, and "off" does not. */
  private void execTakesConditions() {
    rig.unmonitored();
    standIn.editRequests =
        bytes ->
            bytes
                .replace(encode("EXEC", "IFEQ", "flag", "on"), encode("EXEC"))
                .replace(encode("EXEC", "IFEQ", "flag", "off"), encode("DISCARD") + MARK);
    standIn.editReplies = bytes -> bytes.replace("+OK\r\n" + MARKED, NIL);
  }

  /** As Garnet does. */
  private void execIgnoresArguments() {
    standIn.editRequests =
        bytes -> bytes.replace(encode("EXEC", "aborted-by-nilwatch"), encode("EXEC"));
  }

  private Rig release(String... flags) {
    List<String> all = new ArrayList<>(List.of("--upstream", standIn.address()));
    all.addAll(List.of(flags));
    return rig.startReleasing(all.toArray(String[]::new));
  }

  private static String conditionally(RawClient client, String command, String condition) {
    run(client, "MULTI", command);
    return call(client, "EXEC IFEQ flag " + condition);
  }

  @Test
  void anExecWithAConditionIsStillGuarded() {
    execTakesConditions();
    RawClient client = release().connect();
    rig.linger(client, "WATCH k");
    RawClient outsider = rig.direct("SET k theirs");
    patiently().until(() -> rig.sides(outsider).toString().contains("cmd=unwatch"));
    assertThat(conditionally(client, "SET k mine", "on")).isEqualTo(NIL);
    assertThat(outsider.text("GET", "k")).isEqualTo("theirs");

    rig.linger(client, "WATCH k");
    assertThat(conditionally(client, "SET k mine", "on")).isEqualTo(COMMITTED);
  }

  @ParameterizedTest
  @ValueSource(strings = {"--heal", "--heal-at-once"})
  void aConditionMayNameAnyKeySoNothingIsHealedForIt(String flag) {
    execTakesConditions();
    RawClient client = release(flag, "*").connect();
    rig.linger(client, "WATCH flag");
    rig.direct("SET flag on");
    assertThat(conditionally(client, "SET z 1", "on")).isEqualTo(NIL);
    run(client, "WATCH flag");
    rig.direct("SET flag on");
    assertThat(conditionally(client, "SET z 1", "on")).isEqualTo(NIL);
  }

  @Test
  void anExecWithAConditionDoesNotGetPastAnEnforcedRule() {
    execTakesConditions();
    RawClient client = release("--enforce", "watch-inside-multi").connect("MULTI", "SET k 1");
    call(client, "WATCH k");
    assertThat(call(client, "EXEC IFEQ flag on")).startsWith("-EXECABORT");
    assertThat(rig.direct().text("EXISTS", "k")).isEqualTo("0");
  }

  @Test
  void aFailedConditionIsNotBlamedOnAWatchedKey() {
    execTakesConditions();
    rig.direct("SET k 1");
    RawClient client = rig.start("--upstream", standIn.address()).connect("WATCH k");
    assertThat(conditionally(client, "SET z 2", "off")).isEqualTo(NIL);
    assertThat(rig.lastConflict().toString())
        .contains("\"key\":null", "\"certainty\":\"unknown\"", "\"advice\":null");
  }

  @Test
  void redisItselfRefusesTheArgumentsOfADoomedExecInItsOwnWords() {
    RawClient client = release().connect();
    rig.linger(client, "WATCH k");
    RawClient direct = rig.direct("SET k theirs");
    assertThat(conditionally(client, "SET k mine", "x"))
        .startsWith("-EXECABORT")
        .isEqualTo(conditionally(direct, "SET k mine", "x"));
    assertThat(transaction(client, "SET k mine")).isEqualTo(COMMITTED);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void whereAnArgumentDoesNotAbortAnExecTheConnectionIsClosedInstead(boolean unobserved) {
    execIgnoresArguments();
    RawClient admin = release().direct("ACL SETUSER ann on >pw ~* +@all");
    RawClient client = rig.connect("AUTH ann pw");
    rig.linger(client, "WATCH k");
    run(admin, "SET k theirs");
    if (unobserved) {
      client.sendRaw("CLIENT REPLY OFF\r\nSELECT 0\r\n");
      run(client, "CLIENT REPLY ON");
    } else {
      patiently().until(() -> rig.sides(admin).toString().contains("cmd=unwatch"));
      run(admin, "ACL SETUSER ann -discard");
    }
    client.sendRaw("MULTI\r\nSET k mine\r\nEXEC\r\nINCR later\r\n");
    assertThat(client.readToEnd()).isEqualTo("+OK\r\n+QUEUED\r\n");
    assertThat(transaction(rig.connect(), "SET k mine")).startsWith("-EXECABORT");
    assertThat(admin.call("MGET", "k", "later")).isEqualTo("*2\r\n$6\r\ntheirs\r\n$-1\r\n");
  }

  @Test
  void aWatchStaysPutWhereSomethingElseAnswersAnEmptyTransaction() {
    rig.unmonitored();
    standIn.editRequests = bytes -> bytes.replace(encode("MULTI") + encode("EXEC"), MARK);
    standIn.editReplies = bytes -> bytes.replace(MARKED, "+OK\r\n*0\r\n");
    RawClient client = release().connect("WATCH k");
    rig.awaitLogged("sharding proxy");
    rig.direct("SET k theirs");
    assertThat(transaction(client, "SET k mine")).isEqualTo(NIL);
    assertThat(rig.count("windows_released_total")).isZero();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void anUnknownWriteThroughTheProxyIsNotBlamedOnAnOutsider(boolean inMulti) {
    rig.unmonitored();
    standIn.editRequests = bytes -> bytes.replace(encode("NEWSET", "k"), encode("SET", "k", "1"));
    RawClient client = rig.start("--upstream", standIn.address()).connect("WATCH k");
    rig.connect(inMulti ? new String[] {"MULTI", "NEWSET k", "EXEC"} : new String[] {"NEWSET k"});
    assertThat(transaction(client, "SET k 2")).isEqualTo(NIL);
    assertThat(rig.lastConflict().get("cause").getAsString()).isEqualTo("unknown");
  }

  @Test
  void noResetIsSentAfterACommandThatMayHaveSetConnectionState() {
    rig.unmonitored();
    standIn.editRequests = bytes -> bytes.replace(encode("HIMPORT", "PREPARE", "f"), MARK);
    RawClient admin = release("--release-with", "reset").direct();
    RawClient client = rig.connect("HIMPORT PREPARE f");
    rig.linger(client, "WATCH k");
    run(client, "PING");
    assertThat(rig.calls(admin, "reset")).isZero();

    RawClient ordinary = rig.connect("HSET h f 1");
    rig.linger(ordinary, "WATCH k");
    run(ordinary, "PING");
    assertThat(rig.calls(admin, "reset")).isPositive();
  }
}
