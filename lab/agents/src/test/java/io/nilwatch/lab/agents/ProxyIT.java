package io.nilwatch.lab.agents;

import static io.nilwatch.lab.agents.ReconnectsIT.REPLAYING;
import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.kit.ProxyProcess;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** An agent with the real proxy. The stand-in between them only cuts sockets. */
class ProxyIT extends AgentTest {
  private static ProxyProcess proxy;

  /** Those whose programs have a tracer. */
  static Stream<Client> traced() {
    return Client.all().filter(client -> client.version().equals("newest"));
  }

  @BeforeAll
  static void startProxy() {
    proxy = ProxyProcess.start(REDIS.port(), "--release-after", "1h");
  }

  @AfterAll
  static void stopProxy() {
    proxy.close();
  }

  @BeforeEach
  void relayToProxy() {
    standIn.answers = false;
    standIn.upstream = proxy.port();
  }

  @ParameterizedTest
  @MethodSource(REPLAYING)
  void theOwnerOfACutWatchOnALockKeyIsRefusedAndNobodyElse(Client client) throws Exception {
    connect(client);
    connect("idle", client, "none", standIn.url());
    program.run("watch c lock");
    standIn.cutAt("GET", () -> program.run("start get c lock"));
    program.run("await");
    connect("new", client, "none", standIn.url());

    assertThat(program.ask("commit new lock 1")).isEqualTo("committed");
    assertThat(program.ask("commit idle lock 2")).isEqualTo("committed");
    assertThat(program.ask("commit c stock 1")).isNotEqualTo("committed");
    assertThat(program.ask("get new stock")).isEqualTo("null");

    program.run("watch c lock");
    assertThat(program.ask("commit c stock 1")).isEqualTo("committed");
  }

  @ParameterizedTest
  @MethodSource(REPLAYING)
  void theAttemptAfterAReplayedExecIsNotRefused(Client client) throws Exception {
    connect(client);
    program.run("watch c lock");
    standIn.cutAt("EXEC", () -> program.run("start commit c stock 1"));
    assertThat(program.ask("await")).isNotEqualTo("committed");
    assertThat(program.ask("get c stock")).isEqualTo("null");

    program.run("watch c lock");
    assertThat(program.ask("commit c stock 2")).isEqualTo("committed");
  }

  @ParameterizedTest
  @MethodSource("traced")
  void anotherRequestIsRescuedFromALeakButTheSameRequestKeepsItsGuard(Client client) {
    connect(client, client.pools().get(0), "redis://127.0.0.1:" + proxy.port());
    program.run("begin-trace opentelemetry", "watch c cart", "commit c cart 1");
    program.run("watch c cart", "return c", "borrow c");
    direct.text("SET", "cart", "2");
    String sameRequest = program.ask("commit c order 1");

    program.run("watch c cart", "return c", "end-trace", "begin-trace opentelemetry", "borrow c");
    direct.text("SET", "cart", "3");
    String nextRequest = program.ask("commit c order 2");
    program.run("end-trace");

    assertThat(sameRequest).isEqualTo("aborted");
    assertThat(nextRequest).isEqualTo("committed");
  }
}
