package io.nilwatch.rules;

import io.nilwatch.command.Change;
import io.nilwatch.command.Request;
import io.nilwatch.resp.Header;
import java.util.Locale;
import java.util.Set;

/** Which writes can lose another caller's update. */
final class Writes {
  /** After {@code INCR}, {@code SADD} and the like, the earlier write still counts. */
  private static final Set<String> REPLACING =
      Set.of(
          "SET", "SETEX", "PSETEX", "GETSET", "MSET", "HSET", "HMSET", "LSET", "RESTORE", "DEL",
          "UNLINK");

  private static final Set<String> CONDITIONAL =
      Set.of("SETNX", "HSETNX", "MSETNX", "RENAMENX", "DELIFEQ");
  private static final Set<String> CONDITIONS = Set.of("NX", "IFEQ", "IFDEQ");
  private static final int FIRST_OPTION_OF_SET = 3;
  private static final int MAX_ARGUMENTS_OF_SET = 8;

  private Writes() {}

  /** Whether it has put something in the place of what the key held, whatever that was. */
  static boolean replaces(Request write, Header reply) {
    return REPLACING.contains(write.command().name())
        && write.change(reply) == Change.YES
        && !isConditional(write);
  }

  /** Whether every field that an {@code HSET} was given is new. */
  static boolean onlyAddsFields(Request write, Header reply) {
    return write.command().name().equals("HSET") && 2 * reply.number() + 2 == write.argumentCount();
  }

  /** Whether it tests the key itself, and so needs no watch. */
  static boolean isConditional(Request write) {
    if (!write.command().name().equals("SET")) {
      return CONDITIONAL.contains(write.command().name());
    }
    int end = Math.min(write.argumentCount(), MAX_ARGUMENTS_OF_SET);
    for (int i = FIRST_OPTION_OF_SET; i < end; i++) {
      String option = write.text(i);
      if (option != null && CONDITIONS.contains(option.toUpperCase(Locale.ROOT))) {
        return true;
      }
    }
    return false;
  }
}
