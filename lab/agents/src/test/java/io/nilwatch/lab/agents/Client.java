package io.nilwatch.lab.agents;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * A version of a client, and the program that has it. Each program is started once.
 *
 * @param name as the program knows it
 * @param source the file that the program calls the client from, from the repository's root
 */
record Client(
    String name, String version, List<String> pools, String source, Supplier<Program> launcher) {
  static final boolean LONG = Boolean.getBoolean("nilwatch.long");

  private static final Map<Supplier<Program>, Program> RUNNING = new ConcurrentHashMap<>();
  private static final Supplier<Program> NEWEST = () -> new JavaProgram().start();
  static final Client JEDIS = jedis("newest", NEWEST);
  static final Client LETTUCE = lettuce("newest", NEWEST);
  private static final Supplier<Program> NEWEST_NODE = () -> new NodeProgram().start();
  static final Client IOREDIS = ioredis("newest", NEWEST_NODE);
  static final Client NODE_REDIS = nodeRedis("newest", NEWEST_NODE);
  private static final List<Client> ALL = list();

  static Stream<Client> all() {
    return ALL.stream();
  }

  /** Those that reconnect by themselves, and replay what had no reply. */
  static Stream<Client> replaying() {
    return all().filter(client -> !client.name.matches("jedis|node-redis|redis-py.*"));
  }

  /** Leaves out node-redis, which lets no application carry on after a cut. */
  static Stream<Client> notReplaying() {
    return all().filter(client -> client.name.matches("jedis|redis-py.*"));
  }

  /** Leaves out frameworks, for tests of what only the client below them can do. */
  static Stream<Client> bare() {
    return all().filter(client -> !client.name.equals("spring"));
  }

  Program program() {
    return RUNNING.computeIfAbsent(launcher, Supplier::get);
  }

  private static List<Client> list() {
    List<Client> all = new ArrayList<>(List.of(JEDIS, LETTUCE, IOREDIS, NODE_REDIS));
    all.add(new Client("spring", "newest", List.of("pooled"), java("Spring"), NEWEST));
    all.addAll(PythonProgram.clients());
    if (LONG) {
      for (String version : List.of("4.0.0", "4.4.8", "5.2.0", "6.2.0", "7.5.3")) {
        all.add(jedis(version, () -> JavaProgram.with("redis.clients:jedis:" + version).start()));
      }
      for (String version : List.of("6.0.9", "6.3.2", "6.8.2", "7.0.0")) {
        all.add(lettuce(version, () -> withLettuce(version).start()));
      }
      NodeProgram.OTHERS.forEach(
          (version, launcher) ->
              all.addAll(List.of(ioredis(version, launcher), nodeRedis(version, launcher))));
    }
    return all;
  }

  static JavaProgram withLettuce(String version) {
    return JavaProgram.with(
        "io.lettuce:lettuce-core:" + version + ".RELEASE",
        "org.apache.commons:commons-pool2:2.9.0");
  }

  private static Client jedis(String version, Supplier<Program> launcher) {
    List<String> pools = List.of("JedisPool", "ConnectionPool");
    return new Client("jedis", version, pools, java("Jedis"), launcher);
  }

  private static Client lettuce(String version, Supplier<Program> launcher) {
    List<String> pools = List.of("GenericObjectPool", "BoundedAsyncPool");
    return new Client("lettuce", version, pools, java("Lettuce"), launcher);
  }

  private static Client ioredis(String version, Supplier<Program> launcher) {
    return new Client("ioredis", version, List.of("generic-pool"), NodeProgram.SOURCE, launcher);
  }

  private static Client nodeRedis(String version, Supplier<Program> launcher) {
    List<String> pools = List.of("RedisClientPool", "generic-pool");
    return new Client("node-redis", version, pools, NodeProgram.SOURCE, launcher);
  }

  private static String java(String driver) {
    return "lab/agents/src/test/java/io/nilwatch/lab/agents/program/" + driver + "Driver.java";
  }

  @Override
  public String toString() {
    return name + " " + version;
  }
}
