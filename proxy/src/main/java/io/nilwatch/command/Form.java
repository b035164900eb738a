package io.nilwatch.command;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The options of a write under which its {@link Effect} is known to hold. Servers keep adding
 * options, and some change what a reply means.
 *
 * @param fixed how many arguments come before the options, the name included
 */
record Form(int fixed, Set<String> options) {
  /** For a command that ends in a list, where no option could be told from an element. */
  private static final Form LIST = new Form(Integer.MAX_VALUE, Set.of());

  private static final int MAX_OPTIONS = 8;
  private static final int MAX_OPTION_LENGTH = 24;
  private static final Pattern NUMBER_OR_ID = Pattern.compile("[-+]?(?:[.\\d].*|INF)|\\*");

  /** As many keys as the last fixed argument says come before the options. */
  private static final String KEYS = "<keys>";

  /** The first number or id ends the options. */
  private static final String DATA = "<data>";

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
      Form form =
          new Form(Integer.parseInt(words.get(0)), Set.copyOf(words.subList(1, words.size())));
      for (String command : sides[0].split(" ", -1)) {
        BY_COMMAND.put(command.replace('_', ' '), form);
      }
    }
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
    return options.contains(KEYS) ? fixed + Math.max(0, request.number(fixed - 1)) : fixed;
  }

  /** The options given, in upper case; null if any of them is not known. */
  @Nullable Set<String> optionsOf(Request request) {
    Set<String> given = new HashSet<>();
    for (long at = firstOption(request); at < request.argumentCount(); at++) {
      String text = options.isEmpty() ? null : request.text((int) at);
      if (text == null) {
        return null;
      }
      String word = text.toUpperCase(Locale.ROOT);
      if (NUMBER_OR_ID.matcher(word).matches()) {
        if (options.contains(DATA)) {
          break;
        }
        continue;
      }
      if (options.contains(word + "~")) {
        int next = (int) at + 1;
        at += request.argumentIs(next, "~") || request.argumentIs(next, "=") ? 2 : 1;
      } else if (options.contains(word + "=")) {
        at++;
      } else if (!options.contains(word) || !Letters.isLetter(word.charAt(word.length() - 1))) {
        return null;
      }
      given.add(word);
    }
    return given;
  }
}
