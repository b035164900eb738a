package io.nilwatch.command;

import java.util.regex.Pattern;

/** What a command does to its connection. The server's command table does not tell this. */
public enum Kind {
  /** Leaves the connection as it was, and gets one reply. */
  PLAIN(Group.STATELESS, ""),
  /** A blank line or an empty array, which gets no reply. */
  EMPTY(Group.STATELESS, ""),
  /** One of the proxy's own. */
  INJECTED(Group.STATELESS, ""),
  ECHO(Group.STATELESS),
  QUIT(Group.STATELESS),
  FLUSHDB(Group.STATELESS),
  FLUSHALL(Group.STATELESS),
  SWAPDB(Group.STATELESS),
  /** May answer with the addresses of nodes. */
  TOPOLOGY(Group.STATELESS, "INFO|ROLE|CLUSTER (SLOTS|SHARDS|NODES|REPLICAS|SLAVES)|SENTINEL .*"),
  /** A {@code CLIENT} subcommand that only asks, or acts on other connections. */
  CLIENT_QUERY(
      Group.STATELESS,
      "CLIENT (ID|INFO|LIST|GETNAME|GETREDIR|TRACKINGINFO|KILL|(UN)?PAUSE|UNBLOCK)"),
  WATCH(Group.SESSION),
  UNWATCH(Group.SESSION),
  MULTI(Group.SESSION),
  EXEC(Group.SESSION),
  DISCARD(Group.SESSION),
  RESET(Group.SESSION),
  SELECT(Group.SESSION),
  AUTH(Group.SESSION),
  HELLO(Group.SESSION),
  ASKING(Group.SESSION),
  READONLY(Group.SESSION),
  READWRITE(Group.SESSION),
  SUBSCRIBE(Group.SUBSCRIPTION),
  PSUBSCRIBE(Group.SUBSCRIPTION),
  SSUBSCRIBE(Group.SUBSCRIPTION),
  UNSUBSCRIBE(Group.SUBSCRIPTION),
  PUNSUBSCRIBE(Group.SUBSCRIPTION),
  SUNSUBSCRIBE(Group.SUBSCRIPTION),
  /** Turns the connection into something other than requests and replies. */
  STREAM(Group.SESSION, "MONITOR|SYNC|PSYNC|REPLCONF|SCRIPT DEBUG"),
  CLIENT_REPLY(Group.CLIENT_SETTING),
  CLIENT_CACHING(Group.CLIENT_SETTING),
  CLIENT_TRACKING(Group.CLIENT_SETTING),
  CLIENT_SETNAME(Group.CLIENT_SETTING),
  CLIENT_SETINFO(Group.CLIENT_SETTING),
  CLIENT_NO_EVICT(Group.CLIENT_SETTING),
  CLIENT_NO_TOUCH(Group.CLIENT_SETTING),
  /** A {@code CLIENT} subcommand whose effect on the connection is not known. */
  CLIENT_OTHER(Group.CLIENT_SETTING, "CLIENT");

  private enum Group {
    STATELESS,
    SESSION,
    SUBSCRIPTION,
    CLIENT_SETTING
  }

  private final Group group;
  private final Pattern names;

  /** For the command of the same name. */
  Kind(Group group) {
    this.group = group;
    this.names = Pattern.compile(name().replace("_", "[ -]"));
  }

  Kind(Group group, String names) {
    this.group = group;
    this.names = Pattern.compile(names);
  }

  /** No name fits two kinds. */
  static Kind of(String name) {
    for (Kind kind : values()) {
      if (!name.isEmpty() && kind.names.matcher(name).matches()) {
        return kind;
      }
    }
    return name.startsWith("CLIENT ") ? CLIENT_OTHER : PLAIN;
  }

  /** Whether the connection's state is in doubt until this command is answered. */
  public boolean changesSession() {
    return group != Group.STATELESS;
  }

  public boolean isSubscription() {
    return group == Group.SUBSCRIPTION;
  }

  public boolean isClientSubcommand() {
    return this == CLIENT_QUERY || group == Group.CLIENT_SETTING;
  }

  /** Whether the replies after this command may be more or fewer than the requests. */
  public boolean altersReplies() {
    return isSubscription() || this == STREAM || this == CLIENT_REPLY;
  }

  /** Whether the proxy needs the arguments that are not keys. */
  boolean readsArguments() {
    return switch (this) {
      case ECHO, SWAPDB, SELECT, AUTH, HELLO -> true;
      default -> group == Group.CLIENT_SETTING;
    };
  }
}
