package io.nilwatch.clients;

import static io.nilwatch.Rig.patiently;
import static io.nilwatch.Rig.run;
import static io.nilwatch.clients.Target.KEY;
import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.Forwarder;
import io.nilwatch.Rig;
import io.nilwatch.kit.ProxyProcess;
import io.nilwatch.kit.RawClient;
import io.nilwatch.kit.RedisServer;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.FutureTask;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** The clients that reconnect in silence, cut before and after each command of an attempt. */
@Timeout(value = 300, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class CutWindowTest {
  private static final boolean LONG = Boolean.getBoolean("nilwatch.long");
  private static final List<Library> RECONNECTING =
      List.of(Library.LETTUCE, Library.SPRING_DATA_REDIS, Library.IOREDIS, Library.REDIS_RB);

  enum Fault {
    REDIS_DROPS,
    PROXY_CRASHES
  }

  @RegisterExtension final Rig rig = new Rig();
  private final CompletableFuture<Boolean> reached = new CompletableFuture<>();
  private Forwarder network;
  private RawClient outsider;

  static Stream<Arguments> points() {
    Stream.Builder<Arguments> points = Stream.builder();
    for (Library library : RECONNECTING) {
      for (String command : List.of("WATCH", "GET", "MULTI", "SET", "EXEC")) {
        for (boolean ran : List.of(false, true)) {
          points.add(Arguments.of(library, Fault.REDIS_DROPS, command, ran));
          if (LONG || (command.equals("MULTI") && !ran)) {
            points.add(Arguments.of(library, Fault.PROXY_CRASHES, command, ran));
          }
        }
      }
    }
    return points.build();
  }

  @BeforeEach
  void startRedis() throws IOException {
    rig.on(RedisServer.start("--requirepass", Target.PASSWORD));
    outsider =
        rig.direct("AUTH " + Target.PASSWORD, "SELECT " + Target.DATABASE, "SET " + KEY + " 0");
    network = rig.closing(new Forwarder(rig.redis().port()));
  }

  @ParameterizedTest(name = "{0}: {1} at {2}, which ran: {3}")
  @MethodSource("points")
  void noUpdateIsLost(Library library, Fault fault, String command, boolean ran) throws Exception {
    assertThat(counterAfter(library, fault, command, ran, "1h")).isBetween(100, 102);
  }

  @ParameterizedTest
  @CsvSource({
    "LETTUCE, MULTI",
    "LETTUCE, SET",
    "SPRING_DATA_REDIS, MULTI",
    "IOREDIS, MULTI",
    "REDIS_RB, MULTI"
  })
  void oneIsLostWithOrphansTurnedOff(Library library, String command) throws Exception {
    assertThat(counterAfter(library, Fault.REDIS_DROPS, command, false, "0s")).isEqualTo(1);
  }

  /** The client reads 0 and adds 1, and an outsider adds 100 at the moment of the fault. */
  private int counterAfter(
      Library library, Fault fault, String command, boolean ran, String timeout) throws Exception {
    String[] flags = {
      "--upstream", network.address(), "--release-after", "1h", "--orphan-timeout", timeout
    };
    ProxyProcess proxy =
        fault == Fault.PROXY_CRASHES
            ? rig.closing(ProxyProcess.start(network.port(), flags))
            : null;
    int port = proxy == null ? rig.start(flags).port() : proxy.port();
    Target target = new Target(Mode.STANDALONE, port, library.protocols.get(0), "app");
    Application application = rig.closing(library.launcher.start(target));
    stopAt(command, ran);
    FutureTask<Integer> attempt = new FutureTask<>(() -> application.count(1, 1, () -> {}));
    Forwarder.inBackground(Executors.callable(attempt));

    reached.join();
    // Gives the earlier replies time to reach the client. If they do not, it is an earlier point.
    Thread.sleep(30);
    run(outsider, "INCRBY " + KEY + " 100");
    if (proxy != null) {
      proxy.kill();
    }
    network.editRequests = UnaryOperator.identity();
    network.editReplies = UnaryOperator.identity();
    network.cutAll();
    if (proxy != null) {
      proxy.restart();
    }
    patiently().until(attempt::isDone);
    return Integer.parseInt(outsider.text("GET", KEY));
  }

  /** Lets what is before the command through, and then nothing; its own reply never comes. */
  private void stopAt(String command, boolean ran) {
    // The client's first login also sets off discovery, which has an EXEC of its own.
    String name = command + "\r\n(?!\\$\\d+\r\naborted-by-nilwatch)";
    Pattern start = Pattern.compile("(?i)\\*\\d\r\n\\$\\d\r\n" + name + "(\\$\\d+\r\n.*\r\n)*");
    network.editRequests =
        bytes -> {
          Matcher found = start.matcher(bytes);
          if (!found.find()) {
            return bytes;
          }
          network.editRequests = later -> "";
          if (ran) {
            network.editReplies = replies -> reached.complete(true) ? allButLast(replies) : "";
          } else {
            reached.complete(true);
          }
          return bytes.substring(0, ran ? found.end() : found.start());
        };
  }

  /** Only MULTI and what it queues share a packet with a later reply. */
  private static String allButLast(String replies) {
    return replies.replaceFirst("(?s)^((?:\\+\\w+\r\n)*).+", "$1");
  }
}
