package io.nilwatch.clients;

import static io.nilwatch.Rig.patiently;
import static org.assertj.core.api.Assertions.assertThat;

import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisURI;
import io.lettuce.core.api.sync.RedisCommands;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.Delay;
import io.nilwatch.Forwarder;
import io.nilwatch.Rig;
import io.nilwatch.kit.ChildProcess;
import io.nilwatch.kit.Programs;
import io.nilwatch.kit.ProxyProcess;
import io.nilwatch.kit.RawClient;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.LongConsumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettucePoolingClientConfiguration;
import org.springframework.data.redis.core.RedisOperations;
import org.springframework.data.redis.core.SessionCallback;
import org.springframework.data.redis.core.StringRedisTemplate;

/**
 * The four clients that reconnect in silence race for one counter while the proxy is killed and
 * stopped at random. Each commit also notes the value that it read, so the notes must count up.
 * Between attempts each client notes a fresh number with a plain command, which must not run twice.
 */
@Timeout(value = 40, unit = TimeUnit.MINUTES, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class RestartsTest {
  private static final int RESTARTS = Boolean.getBoolean("nilwatch.long") ? 200 : 6;
  private static final List<String> CLIENTS = List.of("lettuce", "spring", "ioredis", "redis-rb");

  @RegisterExtension final Rig rig = new Rig();
  private final Set<String> plainNotes = new HashSet<>();
  private RawClient auditor;
  private long commits;
  private volatile boolean over;

  @Test
  void noUpdateIsLostAndNothingRunsTwiceAfterSigterm() throws Exception {
    auditor = rig.direct("SET n 0");
    ProxyProcess proxy = rig.closing(ProxyProcess.start(rig.redis().port()));
    startClients(proxy.port());
    auditUntilAllHaveCommitted();
    long seed = Long.getLong("nilwatch.seed", 1);
    Random random = new Random(seed);
    int kills = 0;
    long refused = 0;
    long ranTwice = 0;
    for (int i = 0; i < RESTARTS; i++) {
      Thread.sleep(random.nextInt(100));
      boolean kill = i < 2 ? i == 0 : random.nextBoolean();
      if (kill) {
        kills++;
      } else {
        proxy.stop();
      }
      proxy.restart();
      int twice = auditUntilAllHaveCommitted();
      if (!kill) {
        assertThat(twice).as("commands that ran twice after SIGTERM %s", i).isZero();
      }
      ranTwice += twice;
      refused += proxy.count("guards_lost_total");
    }
    System.out.printf(
        "%d SIGKILLs, %d SIGTERMs: %d commits, %d refused, %d plain commands twice after a SIGKILL%n",
        kills, RESTARTS - kills, commits, refused, ranTwice);
  }

  /** A second commit shows that all which the client had to send again is behind it. */
  private int auditUntilAllHaveCommitted() {
    List<String> committers = new ArrayList<>();
    audit(new ArrayList<>());
    patiently()
        .pollInSameThread()
        .until(
            () -> audit(committers),
            all -> CLIENTS.stream().allMatch(name -> Collections.frequency(all, name) > 2));
    return (int) take("plain").stream().filter(note -> !plainNotes.add(note)).count();
  }

  private List<String> audit(List<String> committers) {
    for (String note : take("commits")) {
      String[] parts = note.split(" ");
      assertThat(parts[1]).as("what %s read before its commit", parts[0]).isEqualTo("" + commits++);
      committers.add(parts[0]);
    }
    return committers;
  }

  private List<String> take(String list) {
    return auditor
        .call("LPOP", list, "1000000")
        .lines()
        .filter(line -> line.contains(" "))
        .toList();
  }

  private void startClients(int port) throws Exception {
    ClientResources resources =
        ClientResources.builder().reconnectDelay(Delay.constant(Duration.ofMillis(50))).build();
    rig.closing(resources::shutdown);
    RedisClient lettuce =
        rig.closing(RedisClient.create(resources, RedisURI.create(Target.HOST, port)));
    RedisCommands<String, String> redis = lettuce.connect().sync();
    keepTrying(
        id -> {
          redis.rpush("plain", "lettuce " + id);
          redis.watch("n");
          long read = Long.parseLong(redis.get("n"));
          redis.multi();
          redis.set("n", "" + (read + 1));
          redis.rpush("commits", "lettuce " + read);
          redis.exec();
        });

    LettuceConnectionFactory factory =
        new LettuceConnectionFactory(
            new RedisStandaloneConfiguration(Target.HOST, port),
            LettucePoolingClientConfiguration.builder().clientResources(resources).build());
    factory.start();
    rig.closing(factory::destroy);
    StringRedisTemplate template = new StringRedisTemplate(factory);
    keepTrying(id -> attempt(template, id));

    for (String file : List.of("ioredis_restarts.js", "redis_rb_restarts.rb")) {
      String path = Path.of(getClass().getResource("/clients/" + file).toURI()).toString();
      rig.closing(
          ChildProcess.start(
              List.of(Programs.script("run-client"), path), Map.of("PORT", "" + port)));
    }
    rig.closing(() -> over = true);
  }

  private static void attempt(StringRedisTemplate template, long id) {
    template.opsForList().rightPush("plain", "spring " + id);
    template.execute(
        new SessionCallback<List<Object>>() {
          @Override
          public <K, V> List<Object> execute(RedisOperations<K, V> session) {
            template.watch("n");
            long read = Long.parseLong(template.opsForValue().get("n"));
            template.multi();
            template.opsForValue().set("n", "" + (read + 1));
            template.opsForList().rightPush("commits", "spring " + read);
            return template.exec();
          }
        });
  }

  private void keepTrying(LongConsumer attempt) {
    Forwarder.inBackground(
        () -> {
          for (long id = 0; !over; id++) {
            try {
              attempt.accept(id);
              Thread.sleep(ThreadLocalRandom.current().nextInt(4));
            } catch (RuntimeException refusedOrCut) {
              Thread.sleep(20);
            }
          }
          return null;
        });
  }
}
