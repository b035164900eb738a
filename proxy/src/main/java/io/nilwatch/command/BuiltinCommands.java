package io.nilwatch.command;

import io.nilwatch.command.Command.Trait;
import io.nilwatch.command.KeySpec.AfterKeyword;
import io.nilwatch.command.KeySpec.Counted;
import io.nilwatch.command.KeySpec.Range;
import io.nilwatch.command.KeySpec.SortOptions;
import java.util.List;
import java.util.Set;

/**
 * The core commands, for a server that refuses {@code COMMAND} or has not answered it yet. A test
 * holds this table against a real server's.
 */
public final class BuiltinCommands {
  public static final CommandTable TABLE = builder().build();

  private final TableBuilder table = new TableBuilder();

  private BuiltinCommands() {}

  static TableBuilder builder() {
    BuiltinCommands commands = new BuiltinCommands();
    commands.addKeyless();
    commands.addReads();
    commands.addWrites();
    commands.addBlocking();
    return commands.table;
  }

  private void addKeyless() {
    add(
        """
        ACL ASKING AUTH BGREWRITEAOF BGSAVE CLIENT CLUSTER COMMAND CONFIG DBSIZE DEBUG DISCARD ECHO
        EXEC FAILOVER FLUSHALL FLUSHDB FUNCTION HELLO INFO KEYS LASTSAVE LATENCY LOLWUT MEMORY MODULE
        MONITOR MULTI OBJECT PING PSUBSCRIBE PSYNC PUBLISH PUBSUB PUNSUBSCRIBE QUIT RANDOMKEY READONLY
        READWRITE REPLCONF REPLICAOF RESET ROLE SAVE SCAN SCRIPT SCRIPT.DEBUG SELECT SHUTDOWN SLAVEOF
        SLOWLOG SUBSCRIBE SWAPDB SYNC TIME UNSUBSCRIBE UNWATCH XGROUP XINFO CLIENT.CACHING
        CLIENT.GETNAME CLIENT.GETREDIR CLIENT.ID CLIENT.INFO CLIENT.KILL CLIENT.LIST CLIENT.NO-EVICT
        CLIENT.NO-TOUCH CLIENT.PAUSE CLIENT.REPLY CLIENT.SETINFO CLIENT.SETNAME CLIENT.TRACKING
        CLIENT.TRACKINGINFO CLIENT.UNBLOCK CLIENT.UNPAUSE CLIENT.MAINT_NOTIFICATIONS CLUSTER.NODES
        CLUSTER.REPLICAS CLUSTER.SHARDS CLUSTER.SLAVES CLUSTER.SLOTS SENTINEL
        SENTINEL.GET-MASTER-ADDR-BY-NAME SENTINEL.GET-PRIMARY-ADDR-BY-NAME SENTINEL.MASTER
        SENTINEL.MASTERS SENTINEL.PRIMARIES SENTINEL.PRIMARY SENTINEL.REPLICAS SENTINEL.SENTINELS
        SENTINEL.SLAVES ACL.WHOAMI CLUSTER.INFO COMMAND.DOCS COMMAND.INFO CONFIG.GET SCRIPT.EXISTS
        SCRIPT.LOAD CLIENT.CAPA
        """);
    table.put("MIGRATE", List.of(), Set.of(Trait.HIDDEN_KEYS, Trait.HIDDEN_WRITES));
  }

  private void addReads() {
    add(
        """
        BITCOUNT BITFIELD_RO BITPOS DUMP EXPIRETIME GEODIST GEOHASH GEOPOS GEORADIUS_RO
        GEORADIUSBYMEMBER_RO GEOSEARCH GET GETBIT GETRANGE HEXISTS HEXPIRETIME HGET HGETALL HKEYS HLEN
        HMGET HPEXPIRETIME HPTTL HRANDFIELD HSCAN HSTRLEN HTTL HVALS LINDEX LLEN LPOS LRANGE
        PEXPIRETIME PTTL SCARD SISMEMBER SMEMBERS SMISMEMBER SPUBLISH SRANDMEMBER SSCAN STRLEN SUBSTR
        TTL TYPE XLEN XPENDING XRANGE XREVRANGE ZCARD ZCOUNT ZLEXCOUNT ZMSCORE ZRANDMEMBER ZRANGE
        ZRANGEBYLEX ZRANGEBYSCORE ZRANK ZREVRANGE ZREVRANGEBYLEX ZREVRANGEBYSCORE ZREVRANK ZSCAN ZSCORE
        """,
        reads(1, 1));
    add("EXISTS MGET SDIFF SINTER SSUBSCRIBE SUNION SUNSUBSCRIBE TOUCH WATCH", reads(1, -1));
    add("LCS", reads(1, 2));
    add(
        """
        MEMORY.USAGE OBJECT.ENCODING OBJECT.FREQ OBJECT.IDLETIME OBJECT.REFCOUNT XINFO.CONSUMERS
        XINFO.GROUPS XINFO.STREAM
        """,
        reads(2, 2));
    add("SINTERCARD ZDIFF ZINTER ZINTERCARD ZUNION", counted(1, false));
    add("EVAL_RO EVALSHA_RO FCALL_RO", counted(2, false));
    add("SORT_RO", reads(1, 1), new SortOptions(false));
  }

  private void addWrites() {
    add(
        """
        APPEND BITFIELD DECR DECRBY EXPIRE EXPIREAT GEOADD GETDEL GETEX GETSET HDEL HEXPIRE HEXPIREAT
        HGETDEL HGETEX HINCRBY HINCRBYFLOAT HMSET HPERSIST HPEXPIRE HPEXPIREAT HSET HSETEX HSETNX INCR
        INCRBY INCRBYFLOAT LINSERT LPOP LPUSH LPUSHX LREM LSET LTRIM MOVE PERSIST PEXPIRE PEXPIREAT
        PFADD PSETEX RESTORE RESTORE-ASKING RPOP RPUSH RPUSHX SADD SET SETBIT SETEX SETNX SETRANGE SPOP
        SREM XACK XADD XAUTOCLAIM XCLAIM XDEL XSETID XTRIM ZADD ZINCRBY ZPOPMAX ZPOPMIN ZREM
        ZREMRANGEBYLEX ZREMRANGEBYRANK ZREMRANGEBYSCORE DELEX DELIFEQ
        """,
        writes(1, 1));
    add("DEL PFCOUNT UNLINK", writes(1, -1));
    add("MSET MSETNX", new Range(1, -1, 2, true));
    add("LMOVE RENAME RENAMENX RPOPLPUSH SMOVE", writes(1, 2));
    add("PFMERGE SDIFFSTORE SINTERSTORE SUNIONSTORE", writes(1, 1), reads(2, -1));
    add("GEOSEARCHSTORE ZRANGESTORE", writes(1, 1), reads(2, 2));
    add("COPY", reads(1, 1), writes(2, 2));
    add("BITOP", writes(2, 2), reads(3, -1));
    add(
        "XGROUP.CREATE XGROUP.CREATECONSUMER XGROUP.DELCONSUMER XGROUP.DESTROY XGROUP.SETID",
        writes(2, 2));
    add("ZDIFFSTORE ZINTERSTORE ZUNIONSTORE", writes(1, 1), counted(2, false));
    add("LMPOP ZMPOP", counted(1, true));
    add("EVAL EVALSHA FCALL", counted(2, true));
    add("GEORADIUS", reads(1, 1), destination("STORE", 6), destination("STOREDIST", 6));
    add("GEORADIUSBYMEMBER", reads(1, 1), destination("STORE", 5), destination("STOREDIST", 5));
    add("SORT", reads(1, 1), new SortOptions(true));
  }

  private void addBlocking() {
    Set<Trait> blocking = Set.of(Trait.BLOCKING);
    add("WAIT WAITAOF", blocking);
    add("BLPOP BRPOP BZPOPMAX BZPOPMIN", blocking, writes(1, -2));
    add("BLMOVE BRPOPLPUSH", blocking, writes(1, 2));
    add("BLMPOP BZMPOP", blocking, counted(2, true));
    add("XREAD", blocking, new AfterKeyword("STREAMS", 1, 2, false));
    add("XREADGROUP", blocking, new AfterKeyword("STREAMS", 4, 2, false));
  }

  private void add(String names, KeySpec... specs) {
    add(names, Set.of(), specs);
  }

  /** A dot stands for the space before a subcommand. */
  private void add(String names, Set<Trait> traits, KeySpec... specs) {
    for (String name : names.strip().split("\\s+", -1)) {
      table.put(name.replace('.', ' '), List.of(specs), traits);
    }
  }

  private static KeySpec reads(int first, int last) {
    return new Range(first, last, 1, false);
  }

  private static KeySpec writes(int first, int last) {
    return new Range(first, last, 1, true);
  }

  private static KeySpec counted(int countAt, boolean written) {
    return new Counted(countAt, countAt + 1, 1, written);
  }

  private static KeySpec destination(String keyword, int searchFrom) {
    return new AfterKeyword(keyword, searchFrom, 0, true);
  }
}
