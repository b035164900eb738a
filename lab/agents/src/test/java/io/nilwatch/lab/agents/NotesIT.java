package io.nilwatch.lab.agents;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.nilwatch.kit.RawClient;
import io.nilwatch.kit.RedisServer;
import io.nilwatch.lab.agents.StandIn.Command;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** What an agent says once its probe has been answered. */
class NotesIT extends AgentTest {
  static final String ALL = "io.nilwatch.lab.agents.Client#all";
  static final String BARE = "io.nilwatch.lab.agents.Client#bare";

  /** Shared, since a new node takes two seconds to accept writes. */
  @AutoClose private static final RedisServer NODE = RedisServer.startClusterNode();

  static Stream<Arguments> pools() {
    return Client.all().flatMap(one -> one.pools().stream().map(pool -> Arguments.of(one, pool)));
  }

  static Stream<Arguments> clusterPools() {
    return pools().filter(pair -> Client.bare().anyMatch(pair.get()[0]::equals));
  }

  @ParameterizedTest
  @MethodSource(ALL)
  void aSocketBeginsWithOneProbeAndOneIntroduction(Client client) {
    connect(client);
    program.run("set c a 1", "set c a 2");

    assertThat(standIn.commands.get(0).words()).containsExactly("pInG");
    assertThat(standIn.commands).filteredOn(one -> one.words().contains("pInG")).hasSize(1);
    assertThat(standIn.notes().get(0))
        .containsKey("connection")
        .containsEntry("reconnects", "0")
        .containsEntry("cut-window", "0");
    assertThat(standIn.notes()).filteredOn(note -> note.containsKey("connection")).hasSize(1);
  }

  @ParameterizedTest
  @MethodSource(ALL)
  void everyCommandOfAWindowHasANoteAndItsWatchASite(Client client) throws Exception {
    connect(client);
    program.run("watch c cart:1", "get c other");
    assertThat(program.ask("commit c cart:1 full")).isEqualTo("committed");

    Command watch = standIn.last("WATCH");
    assertThat(lineOf(client, watch)).contains("watch");
    assertThat(watch.note().get("site").lines())
        .hasSize(3)
        .allMatch(frame -> frame.matches("\\S+:\\d+ \\S+"));
    assertThat(watch.note()).containsKey("caller").doesNotContainKeys("lease", "trace");
    for (String command : List.of("GET other", "MULTI", "SET cart:1", "EXEC")) {
      assertThat(standIn.last(command).note()).containsEntry("caller", watch.note().get("caller"));
    }
    assertThat(program.ask("get c cart:1")).isEqualTo("full");
  }

  @ParameterizedTest
  @MethodSource(ALL)
  void theSameCallHasTheSameSite(Client client) {
    connect(client);
    for (int i = 0; i < 40; i++) {
      program.run("watch c cart:" + i);
    }

    assertThat(standIn.all("WATCH").stream().map(watch -> watch.note().get("site")).distinct())
        .singleElement()
        .isNotNull();
  }

  @ParameterizedTest
  @MethodSource(ALL)
  void aWriteHasItsLineAndItsCaller(Client client) throws Exception {
    connect(client);
    // Other tests may have spent the budget for the moment.
    await()
        .atMost(Duration.ofMinutes(1))
        .until(
            () -> {
              program.run("set c stock:1 5");
              return standIn.last("SET").note().containsKey("site");
            });
    Command here = standIn.last("SET");
    program.run("start set c stock:1 6", "await");

    assertThat(lineOf(client, here)).contains("set");
    assertThat(standIn.last("SET").note().get("caller"))
        .isNotNull()
        .isNotEqualTo(here.note().get("caller"));
  }

  @ParameterizedTest
  @MethodSource(ALL)
  void aReadOutsideAWindowHasANoteOnlyIfSuchKeysAreWatched(Client client) {
    connect(client);
    program.run("watch c seat:ann", "unwatch c", "get c seat:bob", "get c page:bob");

    assertThat(standIn.last("GET seat:bob").note()).containsKey("caller");
    assertThat(standIn.last("GET page:bob").note()).isEmpty();
  }

  @ParameterizedTest
  @MethodSource(ALL)
  void eachCommandOfAPipelineHasItsOwnNote(Client client) {
    connect(client);
    program.run("pipeline c a b c");

    assertThat(standIn.all("SET")).hasSize(3).allMatch(set -> set.note().containsKey("caller"));
    assertThat(program.ask("get c c")).isEqualTo("1");
  }

  @ParameterizedTest
  @MethodSource(BARE)
  void aSubscriberHearsItsMessage(Client client) {
    connect(client);
    program.run("start listen c news");
    await()
        .atMost(Duration.ofMinutes(1))
        .until(() -> direct.text("PUBLISH", "news", "hello").equals("1"));

    assertThat(program.ask("await")).isEqualTo("hello");
  }

  @ParameterizedTest
  @MethodSource("pools")
  void theLeaseChangesExactlyWhenAPoolLends(Client client, String pool) {
    connect(client, pool, standIn.url());
    assertLeases();
  }

  @ParameterizedTest
  @MethodSource("clusterPools")
  void aClusterNodeIsLentToo(Client client, String pool) {
    RawClient admin = closing(NODE.connect());
    admin.text("CONFIG", "SET", "cluster-announce-port", "" + standIn.port());
    NODE.await(
        "the node named the stand-in",
        () -> admin.text("CLUSTER", "NODES").contains(":" + standIn.port() + "@"));
    standIn.upstream = NODE.port();
    connect(client, pool, "cluster://127.0.0.1:" + standIn.port());
    assertLeases();
  }

  @ParameterizedTest
  @MethodSource(ALL)
  void aMasterThatSentinelNamesHasNotes(Client client) {
    RedisServer sentinel = closing(RedisServer.start("--sentinel"));
    closing(sentinel.connect())
        .text("SENTINEL", "MONITOR", "shop", "127.0.0.1", "" + standIn.port(), "1");
    connect(client, client.pools().get(0), "sentinel://127.0.0.1:" + sentinel.port());
    assertLeases();
  }

  @ParameterizedTest
  @MethodSource(ALL)
  void theProbeAndTheNotesAreInsideTls(Client client) throws Exception {
    standIn = closing(new StandIn(REDIS.port(), Tls.server()));
    connect(client, client.pools().get(0), "rediss://127.0.0.1:" + standIn.port());
    assertLeases();
  }

  private void assertLeases() {
    program.run("watch c {a}1", "set c {a}x 1", "start watch c {a}2", "await");
    Map<String, String> first = standIn.last("WATCH {a}1").note();
    program.run("return c");
    int socket = standIn.last("WATCH {a}1").socket();
    await("a note by itself, unless the pool ends the window")
        .atMost(Duration.ofMinutes(1))
        .pollInterval(Duration.ofMillis(5))
        .until(
            () ->
                !standIn.leases.get(socket).equals(first.get("lease"))
                    || standIn.commands.stream()
                        .anyMatch(one -> one.is("UNWATCH") || one.is("RESET")));
    program.run("borrow c", "watch c {a}3", "set c {a}y 1");

    Map<String, String> second = standIn.last("WATCH {a}3").note();
    assertThat(standIn.last("WATCH {a}3").socket()).isEqualTo(standIn.last("WATCH {a}1").socket());
    assertThat(first).containsKeys("lease", "site");
    assertThat(standIn.last("WATCH {a}2").note()).containsEntry("lease", first.get("lease"));
    assertThat(standIn.last("SET {a}x").note()).containsEntry("lease", first.get("lease"));
    assertThat(second.get("lease")).isNotNull().isNotEqualTo(first.get("lease"));
    assertThat(standIn.last("SET {a}y").note()).containsEntry("lease", second.get("lease"));
  }
}
