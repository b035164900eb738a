package io.nilwatch.fuzz;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.nilwatch.kit.RawClient;
import java.util.List;
import java.util.stream.Stream;

/** Spells a fuzzer's bytes out: the upper half stand for pieces of RESP, so few go a long way. */
final class Vocabulary {
  private static final String NUMBERS =
      "\r\n,\r\n,-1\r\n,0\r\n,1\r\n,2\r\n,3\r\n,01\r\n,99999\r\n,100000\r\n,2147483648\r\n,"
          + "9223372036854775807\r\n,\u00ff,\u0085";

  static final List<String> COMMANDS =
      List.of(
          ("GET a,SET a 1,set b 22,SET a 1 NX,SET a 1 GET EX 5,INCR a,DEL a b,HSET b f v,"
                  + "GET,WATCH a,WATCH a b,WATCH,UNWATCH,MULTI,EXEC,EXEC x,DISCARD,RESET,SELECT 1,"
                  + "HELLO 3,HELLO 2 AUTH u p,AUTH u p,SUBSCRIBE a b,UNSUBSCRIBE,PSUBSCRIBE a,"
                  + "SUNSUBSCRIBE,CLIENT REPLY OFF,CLIENT REPLY ON,CLIENT REPLY SKIP,"
                  + "CLIENT SETNAME n,CLIENT CACHING YES,ASKING,BLPOP a 0,MONITOR,PING,ECHO a,"
                  + "EVAL s 1 a,FLUSHALL,RENAME a b,ZADD a GT 1 m,NOSUCH a")
              .split(","));

  static final List<String> WHOLE_REPLIES =
      lines(
          "+OK|,+OK|,+QUEUED|,+RESET|,-ERR no|,-EXECABORT no|,-ERR WATCH inside MULTI|,"
              + ":0|,:1|,$-1|,*-1|,_|,$1|a|,$0||,*0|,*1|+OK|,*2|:1|-ERR no|,%1|$5|proto|:3|,"
              + "*3|$9|subscribe|$1|a|:1|,>3|$9|subscribe|$1|b|:2|,*3|$11|unsubscribe|$-1|:0|,"
              + "*3|$7|message|$1|a|$1|m|,>2|$10|invalidate|_|,!2|no|,=5|txt:a|,#t|");

  static final Vocabulary REQUESTS =
      new Vocabulary(
          COMMANDS.stream().map(command -> RawClient.encode(command.split(" "))).toList(),
          lines(
              "*1|,*2|,*3|,*0|,$0||,$1|a|,$3|GET|,$3|SET|,$4|EXEC|,$8192|,$8193|,*,$,\\,\",', ,\n"),
          List.of("k".repeat(8192)));

  static final Vocabulary REPLIES =
      new Vocabulary(
          WHOLE_REPLIES,
          lines("*1|,*2|,%1|,~1|,>1|,$32|,$33|,*,$,:,+,-"),
          List.of("|1\r\n", "x".repeat(32), "x".repeat(510)));

  private final List<String> words;

  private Vocabulary(List<String> whole, List<String> parts, List<String> more) {
    words =
        Stream.of(whole, parts, more, List.of(NUMBERS.split(","))).flatMap(List::stream).toList();
  }

  /** Commas separate, and a bar stands for CRLF. */
  private static List<String> lines(String all) {
    return List.of(all.replace("|", "\r\n").split(","));
  }

  String spell(byte[] data) {
    StringBuilder text = new StringBuilder();
    for (byte b : data) {
      text.append(b >= 0 ? Character.toString(b) : words.get((b & 0x7f) % words.size()));
    }
    return text.toString();
  }

  static ByteBuf bytes(String latin1) {
    return Unpooled.wrappedBuffer(latin1.getBytes(ISO_8859_1));
  }
}
