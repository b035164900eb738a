package io.nilwatch.lab;

import io.nilwatch.kit.RedisServer;
import java.lang.management.ManagementFactory;

/** What a report's figures were measured on. */
public final class SetUp {
  private SetUp() {}

  public static String describe(RedisServer redis) {
    return "%s, JDK %s, %d %s cores"
        .formatted(
            release(redis),
            System.getProperty("java.version"),
            Runtime.getRuntime().availableProcessors(),
            System.getProperty("os.arch"));
  }

  /** Such as {@code Redis 7.0.15}. */
  public static String release(RedisServer redis) {
    return (redis.isValkey() ? "Valkey " : "Redis ") + redis.version();
  }

  public static double loadAverage() {
    return ManagementFactory.getOperatingSystemMXBean().getSystemLoadAverage();
  }
}
