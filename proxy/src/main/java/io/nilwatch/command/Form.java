package io.nilwatch.command;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * The options of a write under which its {@link Effect} is known to hold. Servers keep adding
 * options, and some change what a reply means. Reading them allocates nothing.
 */
final class Form {
  /** From {@link #optionsOf}, for a command with an option that is not known. */
  static final int UNKNOWN = -1;

  /** For a command that ends in a list, where no option could be told from an element. */
  private static final Form LIST = new Form(Integer.MAX_VALUE, List.of());

  private static final int MAX_OPTIONS = 8;
  private static final int MAX_OPTION_LENGTH = 24;

  /** An option with {@code =} takes any one value, and one with {@code ~} a stream's threshold. */
  private static final String TABLE =
      """
      DECR GETDEL INCR PERSIST: 2
      APPEND DECRBY DELIFEQ GETSET INCRBY INCRBYFLOAT LPOP MOVE RENAME RENAMENX RPOP RPOPLPUSH: 3
      SETNX SPOP ZPOPMAX ZPOPMIN: 3
      BRPOPLPUSH HINCRBY HINCRBYFLOAT HSETNX LREM LSET PSETEX SETEX SMOVE XGROUP_DESTROY: 4
      ZREMRANGEBYLEX ZREMRANGEBYRANK ZREMRANGEBYSCORE: 4
      LINSERT LMOVE XGROUP_CREATECONSUMER XGROUP_DELCONSUMER: 5
      BLMOVE: 6
      SET: 3 NX XX GET KEEPTTL EX= PX= EXAT= PXAT= IFEQ= IFNE= IFDEQ= IFDNE=
      DELEX: 2 IFEQ= IFNE= IFDEQ= IFDNE=
      GETEX: 2 PERSIST EX= PX= EXAT= PXAT=
      EXPIRE EXPIREAT PEXPIRE PEXPIREAT: 3 NX XX GT LT
      COPY: 3 DB= REPLACE
      RESTORE: 4 REPLACE ABSTTL IDLETIME= FREQ=
      ZADD GEOADD: 2 NX XX GT LT CH INCR <data>
      XADD: 2 NOMKSTREAM MAXLEN~ MINID~ LIMIT= KEEPREF DELREF ACKED <data>
      XTRIM: 2 MAXLEN~ MINID~ LIMIT= KEEPREF DELREF ACKED
      XGROUP_CREATE XGROUP_SETID: 5 ENTRIESREAD=
      XAUTOCLAIM: 6 COUNT= JUSTID
      LMPOP ZMPOP: 2 <keys> LEFT RIGHT MIN MAX COUNT=
      BLMPOP BZMPOP: 3 <keys> LEFT RIGHT MIN MAX COUNT=
      ZDIFFSTORE ZINTERSTORE ZUNIONSTORE: 3 <keys> WEIGHTS AGGREGATE=
      ZRANGESTORE: 5 BYSCORE BYLEX REV LIMIT
      GEOSEARCHSTORE: 3 FROMMEMBER= FROMLONLAT BYRADIUS BYBOX M KM FT MI ASC DESC COUNT= STOREDIST
      """;

  private static final Map<String, Form> BY_COMMAND = new HashMap<>();

  static {
    for (String line : TABLE.lines().toList()) {
      String[] sides = line.split(": ", -1);
      List<String> words = List.of(sides[1].split(" ", -1));
      Form form = new Form(Integer.parseInt(words.get(0)), words.subList(1, words.size()));
      for (String command : sides[0].split(" ", -1)) {
        BY_COMMAND.put(command.replace('_', ' '), form);
      }
    }
  }

  /** How many arguments come before the options, the name included. */
  private final int fixed;

  private final List<String> options;
  private final List<String> names;

  /** As many keys as the last fixed argument says come before the options. */
  private final boolean countsKeys;

  /** The first number or id ends the options. */
  private final boolean endsInData;

  private Form(int fixed, List<String> words) {
    this.fixed = fixed;
    options = words.stream().filter(word -> !word.startsWith("<")).toList();
    names = options.stream().map(word -> word.replaceFirst("[=~]$", "")).toList();
    countsKeys = words.contains("<keys>");
    endsInData = words.contains("<data>");
  }

  static Form of(String command) {
    return BY_COMMAND.getOrDefault(command, LIST);
  }

  /** Whether {@link #optionsOf} needs any argument of a command that has this many. */
  boolean needsAny(int argumentCount) {
    return argumentCount > fixed && !options.isEmpty();
  }

  boolean needs(int index, int length, Request request) {
    if (!needsAny(index + 1) || length > MAX_OPTION_LENGTH) {
      return false;
    }
    return index - firstOption(request) < MAX_OPTIONS;
  }

  private long firstOption(Request request) {
    return countsKeys ? fixed + Math.max(0, request.number(fixed - 1)) : fixed;
  }

  /** The options given, as bits for {@link #has}, or {@link #UNKNOWN}. */
  int optionsOf(Request request) {
    int given = 0;
    for (long next = firstOption(request); next < request.argumentCount(); next++) {
      int at = (int) next;
      if (request.isNumberOrId(at)) {
        if (endsInData) {
          break;
        }
        continue;
      }
      int option = optionAt(request, at);
      if (option < 0) {
        return UNKNOWN;
      }
      if (options.get(option).endsWith("~")) {
        next += request.argumentIs(at + 1, "~") || request.argumentIs(at + 1, "=") ? 2 : 1;
      } else if (options.get(option).endsWith("=")) {
        next++;
      }
      given |= 1 << option;
    }
    return given;
  }

  private int optionAt(Request request, int at) {
    for (int i = 0; i < names.size(); i++) {
      if (request.argumentIs(at, names.get(i))) {
        return i;
      }
    }
    return -1;
  }

  boolean isConditional(Request request) {
    String name = request.command().name();
    int given = options.isEmpty() ? 0 : optionsOf(request);
    return name.endsWith("NX")
        || name.equals("DELIFEQ")
        || given == UNKNOWN
        || (given != 0 && Stream.of("NX", "IF", "GT", "LT").anyMatch(word -> has(given, word)));
  }

  /** Whether an option that starts so is among those given. */
  boolean has(int given, String prefix) {
    for (int rest = given; rest != 0; rest &= rest - 1) {
      if (names.get(Integer.numberOfTrailingZeros(rest)).startsWith(prefix)) {
        return true;
      }
    }
    return false;
  }
}
