package io.nilwatch.lab;

import io.nilwatch.kit.RedisServer;

/** What a report's figures were measured on. */
public final class SetUp {
  private SetUp() {}

  public static String describe(RedisServer redis) {
    return "%s %s, JDK %s, %d %s cores"
        .formatted(
            redis.isValkey() ? "Valkey" : "Redis",
            redis.version(),
            System.getProperty("java.version"),
            Runtime.getRuntime().availableProcessors(),
            System.getProperty("os.arch"));
  }
}
