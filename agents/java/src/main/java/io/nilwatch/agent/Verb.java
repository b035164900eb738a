package io.nilwatch.agent;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.Arrays;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a command does, as far as that decides its note. An unknown command counts as a write. */
public enum Verb {
  WATCH("WATCH"),
  MULTI("MULTI"),
  UNWATCH("UNWATCH"),
  END("EXEC DISCARD RESET"),
  READ(
      """
      BITCOUNT BITFIELD_RO BITPOS DUMP EXISTS EXPIRETIME GEODIST GEOHASH GEOPOS GEOSEARCH GET \
      GETBIT GETRANGE HEXISTS HGET HGETALL HKEYS HLEN HMGET HRANDFIELD HSCAN HSTRLEN HTTL HVALS \
      JSON.GET JSON.MGET LINDEX LLEN LPOS LRANGE MGET PEXPIRETIME PFCOUNT PTTL SCARD SDIFF SINTER \
      SISMEMBER SMEMBERS SMISMEMBER SORT_RO SRANDMEMBER SSCAN STRLEN SUNION TTL TYPE XLEN XPENDING \
      XRANGE XREAD XREVRANGE ZCARD ZCOUNT ZLEXCOUNT ZMSCORE ZRANDMEMBER ZRANGE ZRANGEBYLEX \
      ZRANGEBYSCORE ZRANK ZREVRANGE ZREVRANGEBYLEX ZREVRANGEBYSCORE ZREVRANK ZSCAN ZSCORE\
      """),
  /** A write whose first key is its third argument. */
  SCRIPT("EVAL EVALSHA FCALL"),
  WRITE(""),
  KEYLESS(
      """
      ACL ASKING AUTH CLIENT CLUSTER COMMAND CONFIG DBSIZE ECHO HELLO INFO KEYS MONITOR PING \
      PSUBSCRIBE PUBLISH PUBSUB PUNSUBSCRIBE QUIT READONLY READWRITE ROLE SCAN SCRIPT SELECT \
      SENTINEL SPUBLISH SSUBSCRIBE SUBSCRIBE SUNSUBSCRIBE TIME UNSUBSCRIBE WAIT\
      """);

  @SuppressWarnings("ArrayRecordComponent") // It is never compared or shared.
  private record Seen(byte[] name, Verb verb) {}

  private static final Map<String, Verb> BY_NAME = new HashMap<>();

  /** Spares each command the making of a string. */
  private static final @Nullable Seen[] RECENT = new Seen[512];

  static {
    for (Verb verb : values()) {
      for (String name : verb.names.split(" ", -1)) {
        BY_NAME.put(name, verb);
      }
    }
  }

  private final String names;

  Verb(String names) {
    this.names = names;
  }

  public static Verb of(byte[] name) {
    int slot = Arrays.hashCode(name) & (RECENT.length - 1);
    Seen seen = RECENT[slot];
    if (seen != null && Arrays.equals(seen.name, name)) {
      return seen.verb;
    }
    Verb verb = BY_NAME.getOrDefault(new String(name, ISO_8859_1).toUpperCase(Locale.ROOT), WRITE);
    RECENT[slot] = new Seen(name.clone(), verb);
    return verb;
  }

  /** Whether it opens or ends a window or a transaction. */
  public boolean isBoundary() {
    return this == WATCH || this == MULTI || this == UNWATCH || this == END;
  }

  boolean writes() {
    return this == WRITE || this == SCRIPT;
  }
}
