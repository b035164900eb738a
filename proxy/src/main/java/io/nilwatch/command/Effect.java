package io.nilwatch.command;

import io.nilwatch.resp.Header;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * How to tell from its reply whether a write changed anything. An option or a type of reply that is
 * not known leaves that open.
 */
enum Effect {
  ALWAYS_OK("+", "HMSET LSET MSET PFMERGE PSETEX RENAME RESTORE SETEX"),
  ALWAYS_COUNT(":", "APPEND DECR DECRBY HINCRBY HSET INCR INCRBY LPUSH RPUSH"),
  ALWAYS_FLOAT("$,", "HINCRBYFLOAT INCRBYFLOAT"),
  GETSET("$_", "GETSET"),
  NEVER(
      "+:*%_",
      "XACK XAUTOCLAIM XCLAIM XREADGROUP XGROUP_CREATE XGROUP_CREATECONSUMER XGROUP_DELCONSUMER"
          + " XGROUP_DESTROY XGROUP_SETID"),
  IF_POSITIVE(
      ":",
      "COPY DELEX DELIFEQ EXPIRE EXPIREAT HDEL HSETNX LINSERT LPUSHX LREM MOVE MSETNX PERSIST"
          + " PEXPIRE PEXPIREAT PFADD RENAMENX RPUSHX SADD SETNX SMOVE SREM XDEL XTRIM ZREM"
          + " ZREMRANGEBYLEX ZREMRANGEBYRANK ZREMRANGEBYSCORE"),
  IF_PRESENT(
      "$*~_", "BLMOVE BRPOPLPUSH GETDEL LMOVE LPOP RPOP RPOPLPUSH SPOP XADD ZPOPMAX ZPOPMIN"),
  /** Takes from the first of its keys that has something. */
  POP_ANY("*_", "BLMPOP BLPOP BRPOP BZMPOP BZPOPMAX BZPOPMIN LMPOP ZMPOP"),
  DELETE(":", "DEL UNLINK"),
  /** An empty result deletes the destination, if there was one. */
  STORE(
      ":",
      "BITOP GEOSEARCHSTORE SDIFFSTORE SINTERSTORE SUNIONSTORE ZDIFFSTORE ZINTERSTORE ZRANGESTORE"
          + " ZUNIONSTORE"),
  SET("+$_", "SET"),
  ZADD(":$,_", "ZADD GEOADD"),
  GETEX("$_", "GETEX"),
  /** May have written even if it then failed. */
  SCRIPT("", ""),
  UNKNOWN("", "");

  /** The errors with which a server declines to start a script. */
  private static final List<String> NOT_STARTED =
      List.of("NOSCRIPT ", "NOAUTH ", "BUSY ", "LOADING ", "MOVED ", "ASK ", "CROSSSLOT ");

  private static final Map<String, Effect> BY_COMMAND = new HashMap<>();

  static {
    for (Effect effect : values()) {
      for (String command : effect.commands.split(" ", -1)) {
        BY_COMMAND.put(command.replace('_', ' '), effect);
      }
    }
  }

  /** As RESP type bytes, with {@code _} for every nil and {@code +} for {@code OK} alone. */
  private final String replyTypes;

  private final String commands;

  Effect(String replyTypes, String commands) {
    this.replyTypes = replyTypes;
    this.commands = commands;
  }

  static Effect of(String command) {
    return BY_COMMAND.getOrDefault(command, UNKNOWN);
  }

  Change judge(Request request, Header reply) {
    if (reply.isError()) {
      boolean ran = this == SCRIPT && NOT_STARTED.stream().noneMatch(reply::startsWith);
      return ran ? Change.MAYBE : Change.NO;
    }
    Form form = request.command().form();
    int options = form.optionsOf(request);
    if (options == Form.UNKNOWN || !expects(reply)) {
      return Change.MAYBE;
    }
    boolean empty = reply.isNil() || ("*~".indexOf(reply.type()) >= 0 && reply.number() == 0);
    return switch (this) {
      case ALWAYS_OK, ALWAYS_COUNT, ALWAYS_FLOAT, GETSET -> Change.YES;
      case NEVER -> Change.NO;
      case IF_POSITIVE -> yesIf(reply.number() > 0);
      case IF_PRESENT -> yesIf(!empty);
      case POP_ANY -> empty ? Change.NO : yesIfAll(1, request);
      case DELETE -> reply.number() == 0 ? Change.NO : yesIfAll(reply.number(), request);
      case STORE -> reply.number() > 0 ? Change.YES : Change.MAYBE;
      case SET -> judgeSet(form, options, reply);
      case ZADD -> judgeZadd(form, options, reply);
      case GETEX -> empty || options == 0 ? Change.NO : Change.MAYBE;
      case SCRIPT, UNKNOWN -> Change.MAYBE;
    };
  }

  private boolean expects(Header reply) {
    char type = reply.isNil() ? '_' : reply.type();
    return replyTypes.indexOf(type) >= 0 && (type != '+' || reply.is("OK"));
  }

  /** With {@code GET} the reply is the old value, whether or not a new one was set. */
  private static Change judgeSet(Form form, int options, Header reply) {
    boolean nil = reply.isNil();
    if (!nil && form.has(options, "GET") == (reply.type() == '+')) {
      return Change.MAYBE;
    }
    if (!form.has(options, "GET")) {
      return yesIf(!nil);
    }
    if (form.has(options, "IF")) {
      return Change.MAYBE;
    }
    return yesIf(form.has(options, "NX") ? nil : !(nil && form.has(options, "XX")));
  }

  /** Without {@code CH} the reply counts new members only, and hides a changed score. */
  private static Change judgeZadd(Form form, int options, Header reply) {
    if (form.has(options, "INCR")) {
      return reply.isNil() ? Change.NO : Change.MAYBE;
    }
    if (reply.type() != ':') {
      return Change.MAYBE;
    }
    if (reply.number() > 0) {
      return Change.YES;
    }
    return form.has(options, "CH") || form.has(options, "NX") ? Change.NO : Change.MAYBE;
  }

  private static Change yesIfAll(long changedKeys, Request request) {
    return changedKeys == request.keyCount() && !request.hasHiddenKeys()
        ? Change.YES
        : Change.MAYBE;
  }

  private static Change yesIf(boolean changed) {
    return changed ? Change.YES : Change.NO;
  }
}
