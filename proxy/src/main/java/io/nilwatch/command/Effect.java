package io.nilwatch.command;

import io.nilwatch.resp.Header;
import java.util.HashMap;
import java.util.Map;

/** How to tell from its reply whether a write changed anything. */
enum Effect {
  ALWAYS(
      "APPEND DECR DECRBY GETSET HINCRBY HINCRBYFLOAT HMSET HSET INCR INCRBY INCRBYFLOAT LPUSH"
          + " LSET MSET PFMERGE PSETEX RENAME RESTORE RPUSH SETEX"),
  NEVER(
      "XACK XAUTOCLAIM XCLAIM XREADGROUP XGROUP_CREATE XGROUP_CREATECONSUMER XGROUP_DELCONSUMER"
          + " XGROUP_DESTROY XGROUP_SETID"),
  IF_POSITIVE(
      "COPY EXPIRE EXPIREAT HDEL HSETNX LINSERT LPUSHX LREM MOVE MSETNX PERSIST PEXPIRE PEXPIREAT"
          + " PFADD RENAMENX RPUSHX SADD SETNX SMOVE SREM XDEL XTRIM ZREM ZREMRANGEBYLEX"
          + " ZREMRANGEBYRANK ZREMRANGEBYSCORE"),
  IF_PRESENT("BLMOVE BRPOPLPUSH GETDEL LMOVE LPOP RPOP RPOPLPUSH SPOP XADD ZPOPMAX ZPOPMIN"),
  /** Takes from the first of its keys that has something. */
  POP_ANY("BLMPOP BLPOP BRPOP BZMPOP BZPOPMAX BZPOPMIN LMPOP ZMPOP"),
  DELETE("DEL UNLINK"),
  /** An empty result deletes the destination, if there was one. */
  STORE(
      "BITOP GEOSEARCHSTORE SDIFFSTORE SINTERSTORE SUNIONSTORE ZDIFFSTORE ZINTERSTORE ZRANGESTORE"
          + " ZUNIONSTORE"),
  SET("SET"),
  ZADD("ZADD GEOADD"),
  GETEX("GETEX"),
  /** May have written even if it then failed. */
  SCRIPT(""),
  UNKNOWN("");

  private static final int MAX_OPTIONS = 6;
  private static final int MAX_OPTION_LENGTH = 8;
  private static final Map<String, Effect> BY_COMMAND = new HashMap<>();

  static {
    for (Effect effect : values()) {
      for (String command : effect.commands.split(" ", -1)) {
        BY_COMMAND.put(command.replace('_', ' '), effect);
      }
    }
  }

  private final String commands;

  Effect(String commands) {
    this.commands = commands;
  }

  static Effect of(String command) {
    return BY_COMMAND.getOrDefault(command, UNKNOWN);
  }

  /** Whether this argument may be an option that {@link #judge} looks for. */
  boolean needs(int index, int length) {
    int first = firstOption();
    return index >= first && index - first < MAX_OPTIONS && length <= MAX_OPTION_LENGTH;
  }

  boolean hasOptions(int argumentCount) {
    return argumentCount > firstOption();
  }

  private int firstOption() {
    return this == SET ? 3 : this == ZADD ? 2 : Integer.MAX_VALUE;
  }

  Change judge(Request request, Header reply) {
    if (reply.isError()) {
      return this == SCRIPT && reply.startsWith("ERR") ? Change.MAYBE : Change.NO;
    }
    boolean empty = reply.isNil() || ("*~".indexOf(reply.type()) >= 0 && reply.number() == 0);
    return switch (this) {
      case ALWAYS -> Change.YES;
      case NEVER -> Change.NO;
      case IF_POSITIVE -> yesIf(reply.number() > 0);
      case IF_PRESENT -> yesIf(!empty);
      case POP_ANY -> empty ? Change.NO : request.keyCount() == 1 ? Change.YES : Change.MAYBE;
      case DELETE ->
          reply.number() == 0
              ? Change.NO
              : reply.number() == request.keyCount() ? Change.YES : Change.MAYBE;
      case STORE -> reply.number() > 0 ? Change.YES : Change.MAYBE;
      case SET -> judgeSet(request, reply.isNil());
      case ZADD -> judgeZadd(request, reply);
      case GETEX -> empty || request.argumentCount() == 2 ? Change.NO : Change.MAYBE;
      case SCRIPT, UNKNOWN -> Change.MAYBE;
    };
  }

  /** With {@code GET} the reply is the old value, so nil no longer means "not set". */
  private static Change judgeSet(Request request, boolean nil) {
    if (request.find("GET", 3) < 0 || request.find("XX", 3) >= 0) {
      return yesIf(!nil);
    }
    if (request.find("NX", 3) >= 0) {
      return yesIf(nil);
    }
    return request.argumentCount() == 4 || request.argumentCount() == 6 ? Change.YES : Change.MAYBE;
  }

  /** Without {@code CH} the reply counts new members only, and hides a changed score. */
  private static Change judgeZadd(Request request, Header reply) {
    if (reply.type() != ':') {
      return reply.isNil() ? Change.NO : Change.MAYBE;
    }
    if (reply.number() > 0) {
      return Change.YES;
    }
    return request.find("CH", 2) >= 0 || request.find("NX", 2) >= 0 ? Change.NO : Change.MAYBE;
  }

  private static Change yesIf(boolean changed) {
    return changed ? Change.YES : Change.NO;
  }
}
