package io.nilwatch.clients;

import static io.nilwatch.Rig.run;
import static org.assertj.core.api.Assertions.assertThat;

import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.sync.RedisCommands;
import io.nilwatch.Rig;
import io.nilwatch.kit.ChildProcess;
import io.nilwatch.kit.Programs;
import io.nilwatch.kit.RawClient;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.redisson.Redisson;
import org.redisson.api.BatchOptions;
import org.redisson.api.RBatch;
import org.redisson.api.RedissonClient;
import org.redisson.client.codec.StringCodec;
import org.redisson.config.Config;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.data.redis.connection.DefaultStringRedisConnection;
import org.springframework.data.redis.connection.StringRedisConnection;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.Transaction;

/**
 * Each client must throw nilwatch's own error for a refusal, and then go on working. One that waits
 * out its time-out throws something else.
 *
 * <p>A script reads lines of a step and a key, and answers each with a line: its result, or "threw"
 * and the message. The step "transaction" sets {k}first and the key, and gives "committed" or
 * "nil".
 */
class RefusalsTest {
  private static final String FIRST = "{k}first";
  private static final boolean AGENT =
      ClassLoader.getSystemResource("io/nilwatch/agent/Agent.class") != null;

  @RegisterExtension final Rig rig = new Rig();
  private RawClient outsider;

  private interface Client {
    String take(String step) throws Exception;
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "Jedis",
        "Lettuce",
        "Spring",
        "Redisson",
        "py",
        "rb",
        "js ioredis",
        "js node-redis",
        "php multi",
        "php pipeline"
      })
  void aRefusalIsThrownAndAppliesNothing(String library) throws Exception {
    rig.start(
        "--enforce=retry-without-watch",
        "--enforce=write-in-window",
        "--enforce=cross-slot",
        "--orphan-timeout=1h");
    outsider = rig.direct("SET probe in-step");
    RawClient cut = rig.connect("WATCH k");
    run(outsider, "CLIENT KILL ID " + cut.text("CLIENT", "ID"));
    assertThat(cut.readToEnd()).isEmpty();
    Client client = start(library.split(" "), rig.port());

    if (AGENT && List.of("Jedis", "Lettuce", "Spring").contains(library)) {
      // Its agent says that the lost window was another client's.
      assertThat(client.take("transaction k")).isEqualTo("committed");
      run(outsider, "DEL k " + FIRST);
    } else {
      assertRefused(client, "transaction k", "a connection was lost");
    }
    assertRefused(client, "transaction elsewhere", "cross-slot|previous errors");
    if (library.equals("Redisson")) {
      assertThat(client.take("transaction k")).isEqualTo("committed");
      return;
    }

    client.take("watch k");
    run(outsider, "SET k 0", "DEL k");
    assertThat(client.take("transaction k")).isEqualTo("nil");
    assertRefused(client, "transaction k", "retry-without-watch");

    client.take("watch k");
    assertThat(client.take("set k")).startsWith("threw ").contains("write-in-window");
    assertRefused(client, "transaction k", "write-in-window");

    client.take("watch k");
    assertThat(client.take("transaction k")).isEqualTo("committed");
  }

  private void assertRefused(Client client, String step, String why) throws Exception {
    assertThat(client.take(step)).startsWith("threw ").containsPattern(why);
    assertThat(client.take("get probe")).isEqualTo("in-step");
    assertThat(outsider.text("DBSIZE")).isEqualTo("1");
  }

  private Client start(String[] library, int port) throws Exception {
    return switch (library[0]) {
      case "Jedis" -> jedis(port);
      case "Lettuce" -> lettuce(port);
      case "Spring" -> spring(port);
      case "Redisson" -> redisson(port);
      default -> script(library[0], library[library.length - 1], port);
    };
  }

  private Client script(String extension, String style, int port) throws Exception {
    String runner = Programs.script("run-client");
    String path = Path.of(getClass().getResource("/clients/refusals." + extension).toURI()) + "";
    ChildProcess.run(List.of(runner, "--check", path));
    ProcessBuilder builder = new ProcessBuilder(runner, path);
    builder.environment().putAll(Map.of("PORT", "" + port, "STYLE", style));
    Dialogue script = rig.closing(new Dialogue(builder));
    return step -> {
      script.say(step);
      return script.hear();
    };
  }

  private static Client of(
      Consumer<String> watch,
      Function<String, Object> get,
      Consumer<String> set,
      Predicate<String> transaction) {
    return step -> {
      String key = step.split(" ")[1];
      try {
        return switch (step.split(" ")[0]) {
          case "get" -> "" + get.apply(key);
          case "transaction" -> transaction.test(key) ? "committed" : "nil";
          default -> {
            (step.startsWith("watch") ? watch : set).accept(key);
            yield "";
          }
        };
      } catch (RuntimeException error) {
        return "threw " + NestedExceptionUtils.getMostSpecificCause(error).getMessage();
      }
    };
  }

  private Client jedis(int port) {
    Jedis jedis = rig.closing(new Jedis(Target.HOST, port, (int) Target.PATIENCE.toMillis()));
    return of(
        jedis::watch,
        jedis::get,
        key -> jedis.set(key, "1"),
        key -> {
          try (Transaction transaction = jedis.multi()) {
            transaction.set(FIRST, "1");
            transaction.set(key, "1");
            return transaction.exec() != null;
          }
        });
  }

  private Client lettuce(int port) {
    RedisCommands<String, String> redis =
        rig.closing(RedisClient.create(RedisURI.create(Target.HOST, port))).connect().sync();
    return of(
        redis::watch,
        redis::get,
        key -> redis.set(key, "1"),
        key -> {
          redis.multi();
          redis.set(FIRST, "1");
          redis.set(key, "1");
          return !redis.exec().wasDiscarded();
        });
  }

  private Client spring(int port) {
    LettuceConnectionFactory factory = new LettuceConnectionFactory(Target.HOST, port);
    factory.setShareNativeConnection(false);
    factory.start();
    rig.closing(factory::destroy);
    StringRedisConnection redis = new DefaultStringRedisConnection(factory.getConnection());
    return of(
        key -> redis.watch(key.getBytes()),
        redis::get,
        key -> redis.set(key, "1"),
        key -> {
          redis.multi();
          redis.set(FIRST, "1");
          redis.set(key, "1");
          List<Object> results = redis.exec();
          return results != null && !results.isEmpty();
        });
  }

  /** It never sends WATCH. */
  private Client redisson(int port) {
    Config config = new Config().setCodec(StringCodec.INSTANCE);
    config
        .useSingleServer()
        .setAddress("redis://" + Target.HOST + ":" + port)
        .setConnectionMinimumIdleSize(1)
        .setConnectionPoolSize(1)
        .setTimeout((int) Target.PATIENCE.toMillis());
    RedissonClient redis = Redisson.create(config);
    rig.closing(() -> redis.shutdown(0, 1, TimeUnit.MINUTES));
    return of(
        null,
        key -> redis.getBucket(key).get(),
        null,
        key -> {
          BatchOptions atomic =
              BatchOptions.defaults().executionMode(BatchOptions.ExecutionMode.IN_MEMORY_ATOMIC);
          RBatch batch = redis.createBatch(atomic);
          batch.getBucket(FIRST).setAsync("1");
          batch.getBucket(key).setAsync("1");
          return batch.execute() != null;
        });
  }
}
