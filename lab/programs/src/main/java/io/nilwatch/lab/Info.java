package io.nilwatch.lab;

import io.nilwatch.kit.RawClient;

/** Numbers from a server's INFO. */
public final class Info {
  private Info() {}

  public static long processId(RawClient redis) {
    return number(redis, "server", "process_id:");
  }

  public static long commandsRun(RawClient redis) {
    return number(redis, "stats", "total_commands_processed:");
  }

  /** Any of the default sections' numbers. */
  public static long field(RawClient redis, String name) {
    return number(redis, "default", name + ":");
  }

  /** Of a command, in lower case, that has run at least once. */
  public static long calls(RawClient redis, String command) {
    return number(redis, "commandstats", "cmdstat_" + command + ":calls=");
  }

  private static long number(RawClient redis, String section, String prefix) {
    return redis
        .text("INFO", section)
        .lines()
        .filter(line -> line.startsWith(prefix))
        .mapToLong(line -> Long.parseLong(line.substring(prefix.length()).split(",", -1)[0]))
        .findFirst()
        .orElseThrow();
  }
}
