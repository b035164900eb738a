package io.nilwatch.lab.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.lettuce.core.RedisClient;
import io.lettuce.core.api.sync.RedisCommands;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.Arrays;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.HostAndPort;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.Transaction;

/**
 * The application that {@link AgentBench} runs with and without the agent. It says when it has made
 * its first transaction. Then each line of input names a workload and a count, and is answered with
 * the nanoseconds of CPU time that its own threads took, which leaves out the compiler's.
 */
public final class AgentLoad {
  private static final String VALUE = "v".repeat(64);

  private AgentLoad() {}

  public static void main(String[] args) throws IOException {
    HostAndPort proxy = new HostAndPort("127.0.0.1", Integer.parseInt(args[1]));
    Map<String, Consumer<Integer>> workloads =
        args[0].equals("Jedis") ? jedis(proxy) : lettuce(proxy);
    Objects.requireNonNull(workloads.get("transaction")).accept(0);
    System.out.println("started");
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line = input.readLine(); line != null; line = input.readLine()) {
      String[] words = line.split(" ", -1);
      Consumer<Integer> workload = Objects.requireNonNull(workloads.get(words[0]));
      long before = cpu();
      for (int left = Integer.parseInt(words[1]); left > 0; left--) {
        workload.accept(left % 1000);
      }
      System.out.println(cpu() - before);
    }
    Runtime.getRuntime().halt(0);
  }

  private static long cpu() {
    ThreadMXBean threads = ManagementFactory.getThreadMXBean();
    return Arrays.stream(threads.getAllThreadIds()).map(threads::getThreadCpuTime).sum();
  }

  @SuppressWarnings("deprecation")
  private static Map<String, Consumer<Integer>> jedis(HostAndPort proxy) {
    Jedis jedis =
        new Jedis(proxy, DefaultJedisClientConfig.builder().timeoutMillis(60_000).build());
    return Map.of(
        "get",
        i -> jedis.get("page:" + i),
        "set",
        i -> jedis.set("page:" + i, VALUE),
        "transaction",
        i -> {
          jedis.watch("cart:" + i);
          jedis.get("cart:" + i);
          Transaction transaction = jedis.multi();
          transaction.set("cart:" + i, VALUE);
          transaction.exec();
        });
  }

  private static Map<String, Consumer<Integer>> lettuce(HostAndPort proxy) {
    RedisCommands<String, String> redis = RedisClient.create("redis://" + proxy).connect().sync();
    return Map.of(
        "get",
        i -> redis.get("page:" + i),
        "set",
        i -> redis.set("page:" + i, VALUE),
        "transaction",
        i -> {
          redis.watch("cart:" + i);
          redis.get("cart:" + i);
          redis.multi();
          redis.set("cart:" + i, VALUE);
          redis.exec();
        });
  }
}
