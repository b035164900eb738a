package io.nilwatch.lab;

import io.nilwatch.kit.RawClient;
import io.nilwatch.kit.RedisServer;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;

/** Follows the order in which a server runs commands. Arguments must need no escaping. */
public final class Monitor {
  private static final List<String> END = List.of("ECHO", "end-of-monitor");

  private final RedisServer redis;
  private final CompletableFuture<Void> reading;

  /**
   * @param onCommand given each sender's address and command, on a thread of its own
   */
  public Monitor(RedisServer redis, BiConsumer<String, List<String>> onCommand) {
    this.redis = redis;
    RawClient feed = redis.connect();
    feed.text("MONITOR");
    reading = CompletableFuture.runAsync(() -> read(feed, onCommand), Threads.EACH_ITS_OWN);
  }

  /** Returns once every command that has run so far has been passed on. */
  public void finish() {
    try (RawClient client = redis.connect()) {
      client.text(END.toArray(String[]::new));
    }
    reading.join();
  }

  // +1700000000.000001 [0 127.0.0.1:50000] "SET" "key" "value"
  private static void read(RawClient feed, BiConsumer<String, List<String>> onCommand) {
    try (feed) {
      while (true) {
        String line = feed.read();
        int origin = line.indexOf("] \"");
        List<String> command =
            List.of(line.substring(origin + 3, line.length() - 3).split("\" \"", -1));
        if (command.equals(END)) {
          return;
        }
        onCommand.accept(line.substring(line.lastIndexOf(' ', origin) + 1, origin), command);
      }
    }
  }
}
