package io.nilwatch.clients;

import static io.nilwatch.Rig.patiently;
import static io.nilwatch.clients.Target.KEY;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.google.gson.JsonObject;
import io.nilwatch.Rig;
import io.nilwatch.kit.RawClient;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Real client libraries, told only the proxy's address. docs/clients.md shows the results. */
// A thread that waits for a script's output cannot be interrupted.
@Timeout(value = 300, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class ClientMatrixTest {
  private static final int INCREMENTS = 10;
  private static final Map<Mode, Deployment> DEPLOYMENTS = new EnumMap<>(Mode.class);

  @RegisterExtension final Rig rig = new Rig();
  private Deployment deployment;
  private RawClient owner;
  private Census census;

  enum AfterLoss {
    RETRIES(101),
    FAILS(100);

    /** What becomes of a counter that was read as 0 and then set to 100. */
    final int counter;

    AfterLoss(int counter) {
      this.counter = counter;
    }
  }

  @AfterAll
  static void stopServers() {
    DEPLOYMENTS.values().forEach(Deployment::close);
    DEPLOYMENTS.clear();
  }

  static Stream<Arguments> matrix() {
    Stream.Builder<Arguments> cells = Stream.builder();
    for (Library library : Library.values()) {
      for (Mode mode : Mode.values()) {
        library.protocols.forEach(protocol -> cells.add(Arguments.of(library, mode, protocol)));
      }
    }
    return cells.build();
  }

  @ParameterizedTest(name = "{0} {1} RESP{2}")
  @MethodSource("matrix")
  void countsExactlyThroughTheProxy(Library library, Mode mode, int protocol) throws Exception {
    start(mode, "10ms");
    Application first = launch(library, new Target(mode, rig.port(), protocol, "first"));
    Application second = launch(library, new Target(mode, rig.port(), protocol, "second"));
    if (library.watchesIn(mode)) {
      loseToRival(first, second);
    }

    int before = counter();
    int aborts = race(List.of(first, second), library.workers());
    int workers = 2 * library.workers();
    assertThat(counter()).isEqualTo(before + workers * INCREMENTS);
    if (library.watchesIn(mode)) {
      assertThat(aborts).as("all began with one value").isGreaterThanOrEqualTo(workers - 1);
      rig.awaitCount("transactions_total{guarded=\"true\",outcome=\"committed\"}", counter());
      rig.awaitCount("conflicts_total", 1 + aborts);
    }
    patiently().untilAsserted(census::assertAllCameThroughTheProxy);
    if (deployment.owner().isAtLeast(7, 0)) {
      assertThat(census.named("first")).anyMatch(line -> line.contains(" resp=" + protocol));
    }
    System.out.printf(
        "%s %s, %s, RESP%d, server %s: %d aborts%n",
        library, first.version(), mode, protocol, deployment.owner().version(), aborts);
  }

  @Test
  void theCensusCatchesAClientThatGoesStraightToRedis() throws Exception {
    start(Mode.CLUSTER, "1h");
    launch(Library.JEDIS, new Target(Mode.CLUSTER, rig.port(), 2, "app")).count(1, 1, () -> {});
    patiently().untilAsserted(census::assertAllCameThroughTheProxy);

    int direct = deployment.seed().port();
    launch(Library.JEDIS, new Target(Mode.CLUSTER, direct, 2, "app")).count(1, 1, () -> {});
    assertThatThrownBy(census::assertAllCameThroughTheProxy).hasMessageContaining("Expected size");
  }

  @ParameterizedTest
  @CsvSource({
    "JEDIS, FAILS",
    "LETTUCE, FAILS",
    "SPRING_DATA_REDIS, FAILS",
    "REDIS_PY, RETRIES",
    "IOREDIS, FAILS",
    "NODE_REDIS, RETRIES",
    "REDIS_RB, FAILS",
    "PHPREDIS, FAILS",
    "REDIS_CLI, FAILS"
  })
  void losesItsConnectionInAWindowAsDocumented(Library library, AfterLoss expected)
      throws Exception {
    start(Mode.STANDALONE, "1h");
    Target target = new Target(Mode.STANDALONE, rig.port(), library.protocols.get(0), "app");
    Application application = launch(library, target);
    Runnable cutAndOverwrite =
        () -> {
          List<String> open = census.named("app");
          open.forEach(line -> Rig.run(owner, "CLIENT KILL ID " + Census.id(line)));
          rig.awaitCount("connections_closed_total", open.size());
          Rig.run(owner, "SET " + KEY + " 100");
          if (library.reconnectsWhileIdle()) {
            patiently().until(() -> census.named("app").size() >= open.size());
          }
        };
    Throwable failure = catchThrowable(() -> application.count(1, 1, cutAndOverwrite));

    assertThat(counter()).as("after %s", failure).isEqualTo(expected.counter);
    assertThat(failure != null).as("after %s", failure).isEqualTo(expected == AfterLoss.FAILS);
  }

  private void start(Mode mode, String releaseAfter) {
    deployment = DEPLOYMENTS.computeIfAbsent(mode, Deployment::start);
    owner = rig.closing(deployment.connect(deployment.owner()));
    Rig.run(owner, "SET " + KEY + " 0");
    rig.start("--upstream", deployment.seed().address(), "--release-after", releaseAfter);
    census = new Census(rig, deployment);
  }

  private Application launch(Library library, Target target) throws Exception {
    return rig.closing(library.launcher.start(target));
  }

  private int counter() {
    return Integer.parseInt(owner.text("GET", KEY));
  }

  /** The rival writes once the slow one's window has been released, so a parked guard decides. */
  private void loseToRival(Application slow, Application rival) throws Exception {
    Runnable spoil =
        () -> {
          rig.awaitCount("windows_released_total", 1);
          assertThatCode(() -> rival.count(1, 1, () -> {})).doesNotThrowAnyException();
        };
    assertThat(slow.count(1, 1, spoil)).as("aborts").isOne();
    assertThat(counter()).isEqualTo(2);

    JsonObject conflict = rig.lastConflict();
    assertThat(conflict.toString())
        .contains("\"key\":\"" + KEY + "\"", "\"cause\":\"local_write\"", "\"lingered\":true");
    assertThat(conflict.get("writer").toString())
        .contains("\"name\":\"second\"", "\"command\":\"SET\"");
  }

  /** Holds every worker until all have read, when each has its connection open for the census. */
  private int race(List<Application> applications, int workers) throws Exception {
    CountDownLatch paused = new CountDownLatch(applications.size());
    CompletableFuture<Void> go = new CompletableFuture<>();
    Runnable pause =
        () -> {
          paused.countDown();
          go.join();
        };
    ExecutorService threads = Executors.newCachedThreadPool();
    rig.closing(threads::shutdownNow);
    List<Future<Integer>> results =
        applications.stream()
            .map(each -> threads.submit(() -> each.count(workers, INCREMENTS, pause)))
            .toList();
    try {
      patiently().until(() -> paused.getCount() == 0 || results.stream().anyMatch(Future::isDone));
      if (paused.getCount() == 0) {
        patiently().untilAsserted(census::assertAllCameThroughTheProxy);
      }
    } finally {
      go.complete(null);
    }
    int aborts = 0;
    for (Future<Integer> result : results) {
      aborts += result.get();
    }
    return aborts;
  }
}
