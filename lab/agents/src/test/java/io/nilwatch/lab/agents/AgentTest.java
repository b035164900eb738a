package io.nilwatch.lab.agents;

import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.kit.Programs;
import io.nilwatch.kit.RawClient;
import io.nilwatch.kit.RedisServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** One Redis for all tests, and for each a stand-in before it. */
abstract class AgentTest {
  static final RedisServer REDIS = RedisServer.start();

  private final Deque<AutoCloseable> open = new ArrayDeque<>();
  StandIn standIn;
  RawClient direct;
  Program program;

  @BeforeEach
  void startStandIn() throws IOException {
    direct = closing(REDIS.connect());
    direct.text("FLUSHALL");
    standIn = closing(new StandIn(REDIS.port()));
  }

  @AfterEach
  void closeAll() throws Exception {
    while (!open.isEmpty()) {
      open.pop().close();
    }
  }

  <T extends AutoCloseable> T closing(T resource) {
    open.push(resource);
    return resource;
  }

  /** Opens the connection {@code c} in the client's own program, which must stay silent. */
  void connect(Client client, String pool, String url) {
    Program shared = client.program();
    program = shared;
    closing(() -> assertThat(shared.warnings()).isEmpty());
    connect("c", client, pool, url);
  }

  void connect(Client client) {
    connect(client, "none", standIn.url());
  }

  /** It ends with a round trip, so the probe has been answered even with no handshake. */
  void connect(String name, Client client, String pool, String url) {
    Program owner = program;
    owner.run(String.join(" ", "connect", name, client.name(), pool, url));
    closing(() -> owner.ask("close " + name));
    owner.run("borrow " + name, "get " + name + " first");
  }

  /** The line of the program's source that a note's site names first. */
  static String lineOf(Client client, StandIn.Command command) throws IOException {
    assertThat(command.note()).as("the note of %s", command.words()).containsKey("site");
    String[] frame = command.note().get("site").split("[: ]");
    Path source = Path.of(Programs.file(client.source()));
    assertThat(source.toString()).endsWith(frame[0]);
    return Files.readAllLines(source).get(Integer.parseInt(frame[1]) - 1).toLowerCase();
  }
}
