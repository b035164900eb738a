package io.nilwatch.command;

import java.util.Map;

/** What a command does to its connection. The server's command table does not tell this. */
public enum Kind {
  /** Leaves the connection as it was, and gets one reply. */
  PLAIN,
  /** A blank line or an empty array, which gets no reply. */
  EMPTY,
  /** One of the proxy's own. */
  INJECTED,
  ECHO,
  QUIT,
  FLUSHDB,
  FLUSHALL,
  SWAPDB,
  /** May answer with the addresses of nodes. */
  TOPOLOGY,
  /** A {@code CLIENT} subcommand that only asks, or acts on other connections. */
  CLIENT_QUERY,
  WATCH,
  UNWATCH,
  MULTI,
  EXEC,
  DISCARD,
  RESET,
  SELECT,
  AUTH,
  HELLO,
  ASKING,
  READONLY,
  READWRITE,
  SUBSCRIBE,
  PSUBSCRIBE,
  SSUBSCRIBE,
  UNSUBSCRIBE,
  PUNSUBSCRIBE,
  SUNSUBSCRIBE,
  /** Turns the connection into something other than requests and replies. */
  STREAM,
  CLIENT_REPLY,
  CLIENT_CACHING,
  CLIENT_TRACKING,
  CLIENT_SETNAME,
  CLIENT_SETINFO,
  CLIENT_NO_EVICT,
  CLIENT_NO_TOUCH,
  /** A {@code CLIENT} subcommand whose effect on the connection is not known. */
  CLIENT_OTHER;

  private static final Map<String, Kind> BY_OTHER_NAME =
      Map.of(
          "MONITOR", STREAM,
          "SYNC", STREAM,
          "PSYNC", STREAM,
          "REPLCONF", STREAM,
          "SCRIPT DEBUG", STREAM,
          "CLIENT", CLIENT_OTHER);

  static Kind of(String name) {
    if (name.matches(
        "CLIENT (ID|INFO|LIST|GETNAME|GETREDIR|TRACKINGINFO|KILL|(UN)?PAUSE|UNBLOCK)")) {
      return CLIENT_QUERY;
    }
    if (name.matches("INFO|ROLE|CLUSTER (SLOTS|SHARDS|NODES|REPLICAS|SLAVES)|SENTINEL .*")) {
      return TOPOLOGY;
    }
    String constant = name.replace(' ', '_').replace('-', '_');
    for (Kind kind : values()) {
      if (kind.compareTo(ECHO) >= 0 && kind != STREAM && kind.name().equals(constant)) {
        return kind;
      }
    }
    return BY_OTHER_NAME.getOrDefault(name, name.startsWith("CLIENT ") ? CLIENT_OTHER : PLAIN);
  }

  /** Whether the connection's state is in doubt until this command is answered. */
  public boolean changesSession() {
    return compareTo(WATCH) >= 0;
  }

  public boolean isSubscription() {
    return compareTo(SUBSCRIBE) >= 0 && compareTo(SUNSUBSCRIBE) <= 0;
  }

  public boolean isClientSubcommand() {
    return this == CLIENT_QUERY || compareTo(CLIENT_REPLY) >= 0;
  }

  /** Whether the replies after this command may be more or fewer than the requests. */
  public boolean altersReplies() {
    return isSubscription() || this == STREAM || this == CLIENT_REPLY;
  }

  /** Whether the proxy needs the arguments that are not keys. */
  boolean readsArguments() {
    return switch (this) {
      case ECHO, SWAPDB, SELECT, AUTH, HELLO -> true;
      default -> compareTo(CLIENT_REPLY) >= 0;
    };
  }
}
