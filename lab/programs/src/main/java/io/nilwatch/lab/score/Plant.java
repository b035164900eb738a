package io.nilwatch.lab.score;

import io.nilwatch.kit.RawClient;
import io.nilwatch.lab.Threads;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A way to abort a transaction, and what its record should then say. */
enum Plant {
  OUTSIDE_WRITE("external_write", null),
  OUTSIDE_SAME_VALUE("external_write", null),
  OUTSIDE_WRITE_AMONG_LOCAL_NO_OPS("external_write", null),
  LOCAL_WRITE("local_write", "APPEND"),
  LOCAL_SAME_VALUE("local_write", "SET"),
  LOCAL_DELETE("local_write", "DEL"),
  LOCAL_TRANSACTION("local_write", "INCR"),
  LOCAL_SCRIPT("local_write", "EVAL"),
  OWN_WRITE("own_write", "INCR"),
  OWN_SCRIPT("own_write", "EVAL"),
  EXPIRY_UNREAPED("expired", null),
  EXPIRY_REAPED("expired", null),
  OUTSIDE_DELETE("removed", null),
  EVICTION("removed", null),
  OUTSIDE_FLUSH("flushed", null),
  LOCAL_FLUSH("flushed", null);

  private static final int EVICTION_POLLS = 10_000;
  private static final String SCRIPT = "return redis.call('INCR', KEYS[1])";

  private final String cause;
  private final @Nullable String command;

  Plant(String cause, @Nullable String command) {
    this.cause = cause;
    this.command = command;
  }

  boolean expires() {
    return cause.equals("expired");
  }

  boolean flushes() {
    return cause.equals("flushed");
  }

  Change changeOf(String key) {
    String writer = cause.equals("own_write") ? Application.NAME : Stage.RIVAL;
    return new Change(key, cause, command == null ? null : writer, command);
  }

  /** Creates the key, ahead of the window. */
  void prepare(Stage stage, String key, Duration lifetime) {
    stage.outsider.text("SET", key, "1");
    if (expires() || this == EVICTION) {
      stage.outsider.text("PEXPIRE", key, expires() ? "" + lifetime.toMillis() : "3600000");
    }
  }

  void apply(Stage stage, Application application, String key) {
    if (this != OWN_WRITE && this != OWN_SCRIPT) {
      application.sync();
    }
    RawClient outsider = stage.outsider;
    RawClient rival = stage.rival;
    switch (this) {
      case OUTSIDE_WRITE -> outsider.text("INCR", key);
      case OUTSIDE_SAME_VALUE -> outsider.text("SET", key, outsider.text("GET", key));
      case OUTSIDE_WRITE_AMONG_LOCAL_NO_OPS -> {
        rival.call("SET", key, "2", "NX");
        outsider.text("INCR", key);
        rival.call("SADD", key, "wrong type");
        rival.text("PERSIST", key);
      }
      case LOCAL_WRITE -> rival.text("APPEND", key, "1");
      case LOCAL_SAME_VALUE -> rival.text("SET", key, rival.text("GET", key));
      case LOCAL_DELETE -> rival.text("DEL", key);
      case LOCAL_TRANSACTION ->
          List.of("MULTI", "SETNX " + key + " 2", "INCR " + key, "EXEC")
              .forEach(command -> rival.call(command.split(" ")));
      case LOCAL_SCRIPT -> rival.text("EVAL", SCRIPT, "1", key);
      case OWN_WRITE -> application.run("INCR", key);
      case OWN_SCRIPT -> application.run("EVAL", SCRIPT, "1", key);
      case EXPIRY_UNREAPED -> awaitExpiry(outsider, key);
      case EXPIRY_REAPED -> {
        awaitExpiry(outsider, key);
        outsider.text("EXISTS", key);
      }
      case OUTSIDE_DELETE -> outsider.text("DEL", key);
      case EVICTION -> {
        outsider.text("CONFIG", "SET", "maxmemory", "1");
        awaitEviction(outsider, key);
        outsider.text("CONFIG", "SET", "maxmemory", "0");
      }
      case OUTSIDE_FLUSH -> outsider.text("FLUSHALL");
      case LOCAL_FLUSH -> rival.text("FLUSHDB");
    }
  }

  private static void awaitExpiry(RawClient outsider, String key) {
    Threads.pause(Duration.ofMillis(Long.parseLong(outsider.text("PTTL", key)) + 2));
  }

  private static void awaitEviction(RawClient outsider, String key) {
    for (int polls = 0; outsider.text("EXISTS", key).equals("1"); polls++) {
      if (polls == EVICTION_POLLS) {
        throw new IllegalStateException("the server did not evict " + key);
      }
      Threads.pause(Duration.ofMillis(1));
    }
  }
}
