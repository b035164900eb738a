package io.nilwatch.clients;

import java.util.List;

/** The rows of the matrix. One with a single protocol speaks its default. */
enum Library {
  JEDIS(JedisApplication::new, 2, 3),
  LETTUCE(LettuceApplication::new, 2, 3),
  SPRING_DATA_REDIS(SpringApplication::new, 3),
  REDISSON(RedissonApplication::new, 2),
  REDIS_PY(script("redis_py.py"), 2),
  IOREDIS(script("ioredis.js"), 2, 3),
  NODE_REDIS(script("node_redis.js"), 2, 3),
  REDIS_RB(script("redis_rb.rb"), 2),
  PHPREDIS(script("phpredis.php"), 2),
  REDIS_CLI(CliApplication::new, 2, 3);

  interface Launcher {
    Application start(Target target) throws Exception;
  }

  final Launcher launcher;
  final List<Integer> protocols;

  Library(Launcher launcher, Integer... protocols) {
    this.launcher = launcher;
    this.protocols = List.of(protocols);
  }

  private static Launcher script(String file) {
    return target -> new ScriptApplication(file, target);
  }

  boolean watchesIn(Mode mode) {
    return this != REDISSON && !(this == SPRING_DATA_REDIS && mode == Mode.CLUSTER);
  }

  boolean reconnectsWhileIdle() {
    return List.of(LETTUCE, SPRING_DATA_REDIS, IOREDIS, NODE_REDIS).contains(this);
  }

  /** How many one application runs at a time. */
  int workers() {
    return this == PHPREDIS || this == REDIS_CLI ? 1 : 3;
  }
}
