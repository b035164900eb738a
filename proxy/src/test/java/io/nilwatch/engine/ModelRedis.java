package io.nilwatch.engine;

import static io.nilwatch.Rig.NIL;
import static io.nilwatch.Rig.OK;
import static io.nilwatch.Rig.QUEUED;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Just enough of Redis to keep watches. {@link ModelRedisTest} holds it to the real one. */
public final class ModelRedis {
  /** Told of each command before it runs. */
  public Runnable beforeCommand = () -> {};

  private final Map<String, Integer> writes = new HashMap<>();

  public void write(String key) {
    writes.merge(key, 1, Integer::sum);
  }

  public int writesTo(String key) {
    return writes.getOrDefault(key, 0);
  }

  final class Connection {
    private final Map<String, Integer> watched = new HashMap<>();
    private List<List<String>> queued;

    String run(List<String> command) {
      beforeCommand.run();
      String name = command.get(0);
      if (name.equals("EXEC") || name.equals("DISCARD")) {
        return queued == null ? "-ERR " + name + " without MULTI\r\n" : end(name.equals("EXEC"));
      }
      return queued != null && queued.add(command) ? QUEUED : execute(command);
    }

    private String end(boolean commit) {
      List<List<String>> commands = queued;
      boolean changed = watched.keySet().stream().anyMatch(k -> watched.get(k) != writesTo(k));
      queued = null;
      watched.clear();
      if (!commit || changed) {
        return commit ? NIL : OK;
      }
      List<String> replies = commands.stream().map(this::execute).toList();
      return "*" + replies.size() + "\r\n" + String.join("", replies);
    }

    private String execute(List<String> command) {
      switch (command.get(0)) {
        case "WATCH" -> command.stream().skip(1).forEach(k -> watched.putIfAbsent(k, writesTo(k)));
        case "UNWATCH" -> watched.clear();
        case "MULTI" -> queued = new ArrayList<>();
        case "SET" -> write(command.get(1));
        case "INCR", "HSET" -> {
          write(command.get(1));
          return ":1\r\n";
        }
        case "GET", "HGET", "HGETALL" -> {
          return "$-1\r\n";
        }
        case "SETNX" -> {
          return ":0\r\n";
        }
        case "MSET", "EVAL", "PUBLISH", "SPUBLISH", "FLUSHALL", "SELECT", "ECHO", "CLIENT" -> {
          // Only whether these get this far is ever asked.
        }
        case "TIME" -> {
          return "*2\r\n$1\r\n1\r\n$1\r\n0\r\n";
        }
        case "PING" -> {
          return "+PONG\r\n";
        }
        default -> throw new AssertionError("The model lacks " + command);
      }
      return OK;
    }
  }
}
