package io.nilwatch.lab.score;

import io.nilwatch.kit.RawClient;
import io.nilwatch.lab.Threads;
import java.time.Duration;
import java.util.List;

/**
 * Something that looks like a change to a watched key and aborts nothing. It aims at an innocent
 * key from outside, or in a one-key window at the guilty key from an innocent local writer.
 */
enum Decoy {
  NONE,
  OTHER_DATABASE,
  JUST_BEFORE_WATCH,
  JUST_AFTER_EXEC,
  EXPIRED_BEFORE_WATCH,
  TRACKING_TABLE_FULL;

  boolean fits(Shape shape, Stage stage) {
    return switch (this) {
      // Before Redis 7 such a key does abort.
      case EXPIRED_BEFORE_WATCH -> shape != Shape.ONE_KEY && stage.redis.isAtLeast(7, 0);
      case TRACKING_TABLE_FULL -> shape != Shape.ONE_KEY;
      default -> true;
    };
  }

  void beforeWatch(Application application, RawClient writer, String key, List<String> window) {
    if (this == JUST_BEFORE_WATCH) {
      // An earlier window's tracking entry makes the server report the decoy.
      application.watchAndRead(window);
      application.run("UNWATCH");
      application.sync();
      writer.text("INCRBY", key, "0");
    } else if (this == EXPIRED_BEFORE_WATCH) {
      writer.text("SET", key, "1", "PX", "1");
      Threads.pause(Duration.ofMillis(3));
    }
  }

  void insideWindow(Application application, RawClient writer, String key) {
    List<String> commands =
        switch (this) {
          case OTHER_DATABASE -> List.of("SELECT 1", "DECR " + key, "DEL " + key, "SELECT 0");
          case EXPIRED_BEFORE_WATCH -> List.of("EXISTS " + key);
          case TRACKING_TABLE_FULL ->
              List.of(
                  "CONFIG SET tracking-table-max-keys 1",
                  "PING",
                  "CONFIG SET tracking-table-max-keys 1000000");
          default -> List.of();
        };
    for (String command : commands) {
      application.sync();
      writer.text(command.split(" "));
    }
  }

  void afterExec(Application application, RawClient writer, String key, Shape shape) {
    if (this != JUST_AFTER_EXEC) {
      return;
    }
    if (application.pipelined && shape != Shape.ONE_KEY) {
      // Nothing comes closer than the next command of the same pipeline.
      application.run("DECR", key);
    } else {
      application.sync();
      writer.text("DECR", key);
    }
  }
}
