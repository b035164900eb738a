package io.nilwatch.relay;

import static org.assertj.core.api.Assertions.assertThat;

import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.protocol.ProtocolVersion;
import io.nilwatch.Rig;
import io.nilwatch.kit.RedisServer;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.RedisProtocol;
import redis.clients.jedis.Transaction;

/** Real clients, with a password and a database, in both protocols. */
class ClientLibrariesTest {
  private static final int WORKERS = 4;
  private static final int INCREMENTS = 50;

  @RegisterExtension final Rig rig = new Rig();

  /** One try at adding one to the counter, with something happening between read and write. */
  private interface Attempt {
    boolean commits(Runnable meanwhile);
  }

  @ParameterizedTest
  @EnumSource(
      value = RedisProtocol.class,
      names = {"RESP2", "RESP3"})
  void jedis(RedisProtocol protocol) throws Exception {
    start();
    var config =
        DefaultJedisClientConfig.builder()
            .protocol(protocol)
            .password("pw")
            .database(3)
            .clientName("app")
            .timeoutMillis(30_000)
            .build();
    exercise(
        () -> {
          Jedis jedis = rig.closing(new Jedis(new HostAndPort("127.0.0.1", rig.port()), config));
          return meanwhile -> {
            jedis.watch("n");
            int read = Integer.parseInt(jedis.get("n"));
            meanwhile.run();
            Transaction transaction = jedis.multi();
            transaction.set("n", Integer.toString(read + 1));
            return transaction.exec() != null;
          };
        });
  }

  @ParameterizedTest
  @EnumSource(ProtocolVersion.class)
  void lettuce(ProtocolVersion protocol) throws Exception {
    start();
    RedisClient client =
        rig.closing(
            RedisClient.create(
                RedisURI.create("redis://pw@127.0.0.1:" + rig.port() + "/3?clientName=app")));
    client.setOptions(ClientOptions.builder().protocolVersion(protocol).build());
    exercise(
        () -> {
          RedisCommands<String, String> redis = client.connect().sync();
          return meanwhile -> {
            redis.watch("n");
            int read = Integer.parseInt(redis.get("n"));
            meanwhile.run();
            redis.multi();
            redis.set("n", Integer.toString(read + 1));
            return !redis.exec().wasDiscarded();
          };
        });
  }

  private void start() {
    rig.on(RedisServer.start("--requirepass", "pw"))
        .startReleasing()
        .direct("AUTH pw", "SELECT 3", "SET n 0");
  }

  private void exercise(Supplier<Attempt> connect) throws Exception {
    Attempt slow = connect.get();
    Attempt rival = connect.get();
    Runnable spoil =
        () -> {
          rig.awaitCount("windows_released_total", 1);
          assertThat(rival.commits(() -> {})).isTrue();
        };
    assertThat(slow.commits(spoil)).isFalse();
    assertThat(rig.lastConflict().toString())
        .contains(
            "\"key\":\"n\"",
            "\"cause\":\"local_write\"",
            "\"name\":\"app\"",
            "\"command\":\"SET\"",
            "\"lingered\":true");

    List<Callable<Void>> workers =
        Stream.generate(connect).limit(WORKERS).map(ClientLibrariesTest::worker).toList();
    ExecutorService threads = Executors.newFixedThreadPool(WORKERS);
    rig.closing(threads::shutdownNow);
    for (Future<Void> done : threads.invokeAll(workers)) {
      done.get();
    }
    assertThat(rig.direct("AUTH pw", "SELECT 3").text("GET", "n"))
        .isEqualTo(Integer.toString(1 + WORKERS * INCREMENTS));
  }

  private static Callable<Void> worker(Attempt attempt) {
    return () -> {
      for (int done = 0; done < INCREMENTS; ) {
        done += attempt.commits(() -> {}) ? 1 : 0;
      }
      return null;
    };
  }
}
