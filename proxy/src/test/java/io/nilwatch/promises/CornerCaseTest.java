package io.nilwatch.promises;

import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.kit.RawClient;
import io.nilwatch.promises.Step.Phrase;
import io.nilwatch.promises.Step.Send;
import java.util.Collections;
import java.util.List;
import org.awaitility.Awaitility;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Cases that must be run every time, which a seed would leave to chance. */
class CornerCaseTest {
  private static final Step LINGER = new Step.Pause(40_000);
  private static final Step WRITE = new Step.Outside(Line.parse("SET cart:1 theirs"));

  @ParameterizedTest
  @EnumSource(names = {"HEAL", "HEAL_AT_ONCE"})
  void aTransactionTooLargeToCopyCommitsAndIsStillGuarded(Mode mode) throws Exception {
    Line naming = Line.parse("SET cart:1 mine");
    Phrase one = Phrase.of(Line.of("SET", "big", "v".repeat(1_100_000)), naming);
    Phrase many = new Phrase(Collections.nCopies(60, Line.of("APPEND", "big", "v".repeat(20_000))));
    try (Differential tester = new Differential(Build.SHIPPED, mode)) {
      for (Phrase body : List.of(one, many)) {
        for (Step meanwhile : List.of(new Step.Pause(0), WRITE)) {
          Step queue = new Send(0, List.of(Phrase.of("MULTI"), body, Phrase.of(naming)), 0);
          Step watch = Send.of(0, "WATCH cart:1");
          assertSameAfterRelease(tester, watch, LINGER, queue, meanwhile, Send.of(0, "EXEC"));
        }
      }
    }
  }

  @Test
  void aReleaseWithResetRestoresTheSession() throws Exception {
    try (Differential tester = new Differential(Build.SHIPPED, Mode.RESET);
        RawClient client = RawClient.connect(tester.proxy.port());
        RawClient server = tester.behindProxy.connect()) {
      client.call("HELLO", "3", "AUTH", "bob", "bob", "SETNAME", "shop");
      client.text("SELECT", "1");
      client.text("WATCH", "cart:1");

      // The last command of the restore, on a connection whose client last sent WATCH.
      await()
          .until(
              () -> server.text("CLIENT", "LIST").matches("(?s).* name=shop [^\n]* cmd=select .*"));

      assertThat(client.text("CLIENT", "INFO")).contains(" name=shop ", " db=1 ", " user=bob ");
      assertThat(client.call("GET", "cart:1")).isEqualTo("_\r\n");
    }
  }

  /** The one reply that may differ. The transaction fails all the same. */
  @Test
  void anUnobservedConnectionGetsExecabortForADoomedWindow() throws Exception {
    try (Differential tester = new Differential(Build.SHIPPED, Mode.DEFAULT);
        RawClient client = RawClient.connect(tester.proxy.port());
        RawClient server = tester.behindProxy.connect()) {
      client.text("WATCH", "cart:1");
      await().until(() -> tester.proxy.count("windows_released_total") == 1);
      server.text("SET", "cart:1", "theirs");
      client.send("CLIENT", "REPLY", "OFF");
      client.send("SELECT", "0");
      client.text("CLIENT", "REPLY", "ON");

      assertThat(transaction(client)).startsWith("-EXECABORT");
      assertThat(server.text("GET", "cart:1")).isEqualTo("theirs");
      assertThat(transaction(client)).isEqualTo("*1\r\n+OK\r\n");
    }
  }

  @Test
  void anUnwatchThatAnAclRefusesInSilenceKeepsTheGuard() throws Exception {
    try (Differential tester = new Differential(Build.SHIPPED, Mode.DEFAULT);
        RawClient client = RawClient.connect(tester.proxy.port());
        RawClient server = tester.behindProxy.connect()) {
      server.text("ACL", "SETUSER", "dave", "on", ">dave", "~*", "+@all", "-unwatch");
      client.text("WATCH", "cart:1");
      await().until(() -> tester.proxy.count("windows_released_total") == 1);
      server.text("SET", "cart:1", "theirs");
      client.text("AUTH", "dave", "dave");
      client.send("CLIENT", "REPLY", "SKIP");
      client.send("UNWATCH");
      client.text("PING");

      assertThat(transaction(client)).startsWith("-EXECABORT");
      assertThat(server.text("GET", "cart:1")).isEqualTo("theirs");
    }
  }

  /** Redis 8 would leave out the error, and every later reply would go to the wrong command. */
  @Test
  void aWrongPasswordInAPipelineIsAnswered() throws Exception {
    try (Differential tester = new Differential(Build.SHIPPED, Mode.DEFAULT);
        RawClient client = RawClient.connect(tester.proxy.port())) {
      client.sendRaw("PING\r\nAUTH alice wrong\r\nPING\r\n");

      assertThat(client.read()).isEqualTo("+PONG\r\n");
      assertThat(client.read()).startsWith("-WRONGPASS");
      assertThat(client.read()).isEqualTo("+PONG\r\n");
    }
  }

  private static ConditionFactory await() {
    return Awaitility.await().atMost(Run.PATIENCE.multipliedBy(3));
  }

  private static String transaction(RawClient client) {
    client.text("MULTI");
    client.text("SET", "cart:1", "mine");
    return client.call("EXEC");
  }

  /** Runs again if the machine was too slow for a release to happen within the pause. */
  private static void assertSameAfterRelease(Differential tester, Step... steps) {
    long before = tester.proxy.count("windows_released_total");
    await()
        .pollInSameThread()
        .until(
            () -> {
              assertThat(tester.compare(Program.of(0, steps))).isEmpty();
              return tester.proxy.count("windows_released_total") > before;
            });
  }
}
