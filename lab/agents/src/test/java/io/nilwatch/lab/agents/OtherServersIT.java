package io.nilwatch.lab.agents;

import static io.nilwatch.lab.agents.NotesIT.ALL;
import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.kit.ChildProcess;
import io.nilwatch.kit.Ports;
import io.nilwatch.kit.Programs;
import io.nilwatch.kit.RawClient;
import io.nilwatch.kit.RedisServer;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Where there is no nilwatch, the application gets its own replies, and the server no note. */
class OtherServersIT extends AgentTest {
  @BeforeEach
  void onlyRecord() {
    standIn.answers = false;
  }

  @ParameterizedTest
  @MethodSource(ALL)
  void plainRedis(Client client) {
    connect(client);
    assertWorksWithNoNote();
  }

  @ParameterizedTest
  @MethodSource(ALL)
  void aPassword(Client client) {
    standIn.upstream = closing(RedisServer.start("--requirepass", "secret")).port();
    connect(client, "none", standIn.url().replace("//", "//:secret@"));
    assertWorksWithNoNote();
  }

  @ParameterizedTest
  @MethodSource(ALL)
  void aDefaultUserWhoMayNotPing(Client client) {
    RedisServer redis = closing(RedisServer.start());
    RawClient admin = closing(redis.connect());
    admin.text("ACL", "SETUSER", "app", "on", ">secret", "~*", "+@all");
    admin.text("ACL", "SETUSER", "default", "-ping");
    standIn.upstream = redis.port();
    connect(client, "none", standIn.url().replace("//", "//app:secret@"));
    assertWorksWithNoNote();
  }

  /** The stand-in repeats Redis's words, since Redis's reset could overtake them. */
  @ParameterizedTest
  @MethodSource(ALL)
  void tooManyClientsIsStillTheError(Client client) throws Exception {
    RedisServer redis = closing(RedisServer.start("--maxclients", "1"));
    closing(redis.connect()).text("PING");
    try (RawClient refused = redis.connect()) {
      standIn.refusal = refused.read();
    }
    program = client.program();

    List<String> answers =
        List.of(
            program.ask("connect c " + client.name() + " no-handshake " + standIn.url()),
            program.ask("borrow c"),
            program.ask("get c a"));
    program.ask("close c");

    assertThat(answers.stream().filter(answer -> answer.startsWith("error")).findFirst())
        .hasValueSatisfying(error -> assertThat(error).contains("max number of clients"));
  }

  @ParameterizedTest
  @MethodSource("io.nilwatch.lab.agents.Client#bare")
  void twemproxy(Client client, @TempDir Path directory) throws Exception {
    int port = Ports.free();
    Path file = directory.resolve("twemproxy.yml");
    Files.writeString(
        file,
        "a:\n  listen: 127.0.0.1:%d\n  redis: true\n  servers:\n    - 127.0.0.1:%d:1\n"
            .formatted(port, REDIS.port()));
    String stats = "" + Ports.free();
    List<String> command =
        List.of(
            Programs.fetch("nutcracker"),
            "-o",
            "/dev/stderr",
            "-a",
            "127.0.0.1",
            "-s",
            stats,
            "-c",
            "" + file);
    closing(ChildProcess.start(command)).await("twemproxy listened", () -> listens(port));
    standIn.upstream = port;

    connect(client, "no-handshake", standIn.url());
    program.run("set c a 1", "pipeline c b c");

    assertThat(program.ask("get c a")).isEqualTo("1");
    assertThat(standIn.commands.get(0).words()).containsExactly("pInG");
    assertThat(standIn.notes()).isEmpty();
  }

  private static boolean listens(int port) {
    try (RawClient client = RawClient.connect(port)) {
      return client.text("PING").equals("PONG");
    } catch (UncheckedIOException e) {
      return false;
    }
  }

  private void assertWorksWithNoNote() {
    program.run("set c a 1", "watch c a");
    assertThat(program.ask("get c a")).isEqualTo("1");
    assertThat(program.ask("commit c a 2")).isEqualTo("committed");
    program.run("watch c a", "set c a 3");
    assertThat(program.ask("commit c a 4")).isEqualTo("aborted");
    assertThat(program.ask("get c a")).isEqualTo("3");

    assertThat(standIn.commands.get(0).words()).containsExactly("pInG");
    assertThat(standIn.notes()).isEmpty();
  }
}
