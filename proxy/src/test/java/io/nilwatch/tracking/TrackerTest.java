package io.nilwatch.tracking;

import static io.nilwatch.Rig.COMMITTED;
import static io.nilwatch.Rig.call;
import static io.nilwatch.Rig.patiently;
import static io.nilwatch.Rig.run;
import static io.nilwatch.Rig.transaction;
import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.Rig;
import io.nilwatch.attribution.Records;
import io.nilwatch.kit.RawClient;
import io.nilwatch.kit.RedisServer;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The proxy's own connection for attribution, and what it sends. */
class TrackerTest {
  @RegisterExtension final Rig rig = new Rig();
  private final Records records = new Records(rig);

  @Test
  void aNilIsLookedIntoAsItsOwnUserThoughAResetFollowsAtOnce() {
    RawClient outsider = rig.start().direct("ACL SETUSER shop on >word ~* +@all");
    RawClient client = rig.connect("AUTH shop word");
    records.awaitTracker(outsider, client);
    run(outsider, "ACL SETUSER default -pttl");
    int earlier = records.all().size();
    run(client, "WATCH k");
    run(outsider, "SET k 1");
    client.sendRaw("MULTI\r\nEXEC\r\nRESET\r\n");

    assertThat(records.await(earlier + 1).get(0).verdict()).isEqualTo("k external_write confirmed");
  }

  @Test
  void withAttributionOffTheServerSeesOnlyTheClientsCommands() {
    RawClient outsider = rig.start("--no-attribution").direct();
    rig.awaitLogged("Connected to");
    RawClient client = rig.connect();
    RawClient monitor = rig.direct("MONITOR");

    assertThat(records.loseTo(outsider, client, "a b").verdict()).isEqualTo("null unknown unknown");
    assertThat(records.loseTo(outsider, client, "a").verdict()).isEqualTo("a unknown confirmed");
    run(client, "WATCH a", "WATCH b", "INCR b");
    assertThat(records.abort(client).verdict()).isEqualTo("b own_write confirmed");

    assertThat(commandsSeen(monitor))
        .isEqualTo("WATCH INCR MULTI EXEC WATCH INCR MULTI EXEC WATCH WATCH INCR MULTI EXEC");
    assertThat(trackers(outsider)).isEmpty();
  }

  @Test
  void aOneKeyCommitCostsNoCommand() {
    RawClient outsider = rig.start().direct();
    RawClient client = rig.connect();
    records.awaitTracker(outsider, client);
    RawClient monitor = rig.direct("MONITOR");

    run(client, "WATCH warm", "WATCH warm", "MULTI", "EXEC", "WATCH other", "MULTI", "EXEC");

    assertThat(commandsSeen(monitor)).isEqualTo("WATCH WATCH MULTI EXEC WATCH MULTI EXEC");
  }

  @ParameterizedTest
  @ValueSource(strings = {"-client", "-time", "-memory", "-pttl"})
  void aRefusedCommandIsWarnedOfOnceAndTrafficGoesOn(String denial) {
    RawClient outsider = rig.start().direct("ACL SETUSER shop on >word ~* +@all " + denial);
    RawClient client = rig.connect("AUTH shop word");
    patiently()
        .until(
            () -> {
              records.loseTo(outsider, client, "a b");
              return !warnings().isEmpty();
            });
    run(outsider, "ACL LOG RESET");

    RawClient later = rig.connect("AUTH shop word");
    assertThat(records.loseTo(outsider, later, "a b").verdict()).isEqualTo("null unknown unknown");
    run(later, "WATCH a b", "INCR a");
    assertThat(records.abort(later).verdict()).isEqualTo("a own_write confirmed");
    run(later, "WATCH a b");
    assertThat(transaction(later, "SET a 1")).isEqualTo(COMMITTED);

    assertThat(warnings()).singleElement().asString().contains("'shop'", "NOPERM");
    assertThat(call(outsider, "ACL LOG")).isEqualTo("*0\r\n");
  }

  @Test
  void aKeyThatTheUserMayNotWatchDoesNotEndAttribution() {
    RawClient outsider = rig.start().direct("ACL SETUSER shop on >word ~warm ~a ~b +@all");
    RawClient client = rig.connect("AUTH shop word");
    records.awaitTracker(outsider, client);

    assertThat(call(client, "WATCH a forbidden")).startsWith("-NOPERM");

    assertThat(records.loseTo(outsider, client, "a b").verdict()).startsWith("b external_write");
    assertThat(warnings()).isEmpty();
  }

  @Test
  void aUsersVeryFirstConflictWaitsForItsTracker() {
    RawClient outsider = rig.start().direct("ACL SETUSER shop on >word ~* +@all", "SET a 1");
    RawClient client = rig.connect();
    // The outsider's DEL comes at once, whether or not the tracker is open by then.
    run(client, "AUTH shop word", "WATCH a");
    run(outsider, "DEL a");

    assertThat(records.abort(client).verdict()).isEqualTo("a removed confirmed");
  }

  @Test
  void outlivesTheServersTimeoutWhileAWindowIsOpen() {
    RawClient outsider = rig.start().direct();
    RawClient client = rig.connect();
    records.awaitTracker(outsider, client);
    run(client, "WATCH a b");
    rig.direct("CLIENT SETNAME idler", "CONFIG SET timeout 4");

    patiently()
        .until(
            () -> {
              run(client, "PING");
              return !outsider.text("CLIENT", "LIST").contains("name=idler");
            });
    run(outsider, "CONFIG SET timeout 0", "INCR b");

    assertThat(records.abort(client).verdict()).startsWith("b external_write");
  }

  @Test
  void comesBackByItselfAfterARestart() {
    records.awaitTracker(rig.start().direct(), rig.connect());

    rig.redis().close();
    RawClient outsider = rig.on(RedisServer.startOn(rig.redis().port())).direct();

    patiently().until(() -> !trackers(outsider).isEmpty());
    RawClient client = rig.connect();
    records.awaitTracker(outsider, client);
    assertThat(records.loseTo(outsider, client, "a b").verdict()).startsWith("b external_write");
  }

  @Test
  void aWindowThatLostItsTrackerClearsNoKey() {
    RawClient outsider = rig.start().direct();
    RawClient client = rig.connect();
    records.awaitTracker(outsider, client);
    run(client, "WATCH a b");
    run(outsider, "SELECT 1", "SET a decoy", "SELECT 0");
    String first = trackers(outsider).get(0);

    run(outsider, "CLIENT KILL ID " + first, "INCR b");

    patiently().until(() -> trackers(outsider).stream().anyMatch(id -> !id.equals(first)));
    assertThat(records.abort(client).certainty()).isNotEqualTo("confirmed");
    assertThat(records.loseTo(outsider, client, "a b").verdict()).startsWith("b external_write");
  }

  private List<String> warnings() {
    return rig.log.stream().filter(line -> line.contains("attribution")).toList();
  }

  private static List<String> trackers(RawClient admin) {
    return admin
        .text("CLIENT", "LIST")
        .lines()
        .filter(line -> line.contains("name=nilwatch-tracker "))
        .map(line -> line.split("[= ]")[1])
        .toList();
  }

  private String commandsSeen(RawClient monitor) {
    rig.direct("ECHO end");
    return Stream.generate(() -> monitor.read().split("\"")[1])
        .takeWhile(command -> !command.equals("ECHO"))
        .collect(Collectors.joining(" "));
  }
}
