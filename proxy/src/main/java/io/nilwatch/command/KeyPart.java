package io.nilwatch.command;

import java.util.HashMap;
import java.util.Map;

/** Which part of its key a command reads or writes. */
public enum KeyPart {
  WHOLE(""),
  EXPIRY("TTL PTTL EXPIRETIME PEXPIRETIME EXPIRE PEXPIRE EXPIREAT PEXPIREAT PERSIST"),
  /** The field, member or bit in argument 2. */
  ONE_FIELD("HGET HEXISTS HSTRLEN HSETNX HINCRBY HINCRBYFLOAT SISMEMBER ZSCORE GETBIT SETBIT"),
  EVERY_ARGUMENT("HMGET HDEL SADD SREM SMISMEMBER ZMSCORE ZREM"),
  FIELDS_WITH_VALUES("HSET HMSET"),
  SCORED_MEMBERS("ZADD ZINCRBY");

  private static final Map<String, KeyPart> BY_COMMAND = new HashMap<>();

  static {
    for (KeyPart part : values()) {
      for (String command : part.commands.split(" ", -1)) {
        BY_COMMAND.put(command, part);
      }
    }
  }

  private final String commands;

  KeyPart(String commands) {
    this.commands = commands;
  }

  static KeyPart of(String command) {
    return BY_COMMAND.getOrDefault(command, WHOLE);
  }

  public boolean hasFields() {
    return this != WHOLE && this != EXPIRY;
  }

  public boolean isField(int index, int argumentCount) {
    return switch (this) {
      case WHOLE, EXPIRY -> false;
      case ONE_FIELD -> index == 2;
      case EVERY_ARGUMENT -> index >= 2;
      case FIELDS_WITH_VALUES -> index >= 2 && index % 2 == 0;
      case SCORED_MEMBERS -> index >= 3 && (argumentCount - index) % 2 == 1;
    };
  }
}
