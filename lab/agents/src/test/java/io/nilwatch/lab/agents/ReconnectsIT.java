package io.nilwatch.lab.agents;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The first note on a later socket. The proxy refuses a transaction exactly by its cut-window. */
class ReconnectsIT extends AgentTest {
  static final String REPLAYING = "io.nilwatch.lab.agents.Client#replaying";

  @ParameterizedTest
  @MethodSource(REPLAYING)
  void aCutInsideAWindowIsToldOnEachSocketUntilTheWindowEnds(Client client) throws Exception {
    connect(client);
    program.run("watch c a");
    String name = standIn.notes().get(0).get("connection");

    assertThat(afterCut())
        .containsAllEntriesOf(Map.of("connection", name, "reconnects", "1", "cut-window", "1"));
    assertThat(afterCut()).containsAllEntriesOf(Map.of("reconnects", "2", "cut-window", "1"));
    program.run("commit c a 1");
    assertThat(afterCut()).containsAllEntriesOf(Map.of("reconnects", "3", "cut-window", "0"));
  }

  @ParameterizedTest
  @MethodSource(REPLAYING)
  void aWindowThatWasEndedIsNotCut(Client client) throws Exception {
    connect(client);
    program.run("watch c a", "unwatch c");
    assertThat(afterCut()).containsEntry("cut-window", "0");

    program.run("watch c a", "set c a 1");
    assertThat(program.ask("commit c a 2")).isEqualTo("aborted");
    assertThat(afterCut()).containsEntry("cut-window", "0");
  }

  @ParameterizedTest
  @MethodSource(REPLAYING)
  void aReplayedWatchKeepsItsSiteAndIsNotCut(Client client) throws Exception {
    connect(client);
    cutAt("WATCH", "watch c a");

    assertThat(standIn.all("WATCH")).hasSize(2);
    assertThat(lineOf(client, standIn.last("WATCH"))).contains("watch");
    assertThat(standIn.firstNoteWith(standIn.last("WATCH"))).containsEntry("cut-window", "0");
  }

  @ParameterizedTest
  @MethodSource(REPLAYING)
  void aReplayedSecondWatchIsCut(Client client) throws Exception {
    connect(client);
    program.run("watch c a");
    cutAt("WATCH", "watch c b");

    assertThat(standIn.firstNoteWith(standIn.last("WATCH"))).containsEntry("cut-window", "1");
  }

  @ParameterizedTest
  @MethodSource(REPLAYING)
  void aReplayedTransactionIsCutOnlyIfItHadAWatch(Client client) throws Exception {
    connect(client);
    cutAt("MULTI", "commit c a 1");
    assertThat(standIn.firstNoteWith(standIn.last("EXEC"))).containsEntry("cut-window", "0");

    program.run("watch c a");
    cutAt("MULTI", "commit c a 2");
    assertThat(standIn.firstNoteWith(standIn.last("EXEC"))).containsEntry("cut-window", "1");
  }

  @ParameterizedTest
  @MethodSource(REPLAYING)
  void aCommandReplayedToPlainRedisLosesItsNote(Client client) throws Exception {
    connect(client);
    standIn.answers = false;
    cutAt("SET", "set c a 1");

    assertThat(standIn.all("SET").get(0).note()).isNotEmpty();
    assertThat(standIn.all("SET").get(1).note()).isEmpty();
    assertThat(program.ask("get c a")).isEqualTo("1");
  }

  @ParameterizedTest
  @MethodSource("io.nilwatch.lab.agents.Client#notReplaying")
  void aWindowIsCutIfTheApplicationCarriesOnButNotIfItWatchesAgain(Client client) {
    connect(client);
    program.run("watch c a", "reconnect c", "get c a", "get c a", "commit c a 1");
    assertThat(standIn.firstNoteWith(standIn.last("EXEC")))
        .containsAllEntriesOf(Map.of("reconnects", "1", "cut-window", "1"));

    program.run("watch c a", "reconnect c", "get c a", "get c a", "watch c a", "commit c a 2");
    assertThat(standIn.firstNoteWith(standIn.last("EXEC")))
        .containsEntry("reconnects", "2")
        .doesNotContainEntry("cut-window", "1");
  }

  private void cutAt(String command, String line) throws Exception {
    standIn.cutAt(command, () -> program.run("start " + line));
    program.run("await");
  }

  private Map<String, String> afterCut() throws Exception {
    cutAt("GET", "get c x");
    return standIn.firstNoteWith(standIn.last("GET"));
  }
}
