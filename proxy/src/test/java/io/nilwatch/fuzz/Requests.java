package io.nilwatch.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.api.FuzzedDataProvider;
import io.netty.buffer.ByteBuf;
import io.nilwatch.command.BuiltinCommands;
import io.nilwatch.command.Request;
import io.nilwatch.command.SimpleCommands;
import io.nilwatch.resp.RequestScanner;
import io.nilwatch.resp.RequestScanner.Stop;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * Commands read the same whole, in pieces and by the short cut. What has not arrived yet lies
 * beyond the writer index, as stale bytes do.
 */
public final class Requests {
  private static final List<String> REPLIES =
      List.of(":0\r\n", "+OK\r\n", "$-1\r\n", "$1\r\na\r\n");

  private static final int MAX_INPUT = 10_000;

  private Requests() {}

  public static void fuzzerTestOneInput(FuzzedDataProvider data) {
    boolean reads = data.consumeBoolean();
    int piece = data.consumeInt(1, 60);
    String input = Vocabulary.REQUESTS.spell(data.consumeRemainingAsBytes());
    if (input.length() > MAX_INPUT) {
      return;
    }
    List<String> whole = read(input, input.length(), reads, false);
    assertThat(read(input, piece, reads, false)).as(input).isEqualTo(whole);
    assertThat(read(input, piece, reads, true)).as(input).isEqualTo(whole);
    assertThat(read(input, input.length(), reads, true)).as(input).isEqualTo(whole);
  }

  private static List<String> read(String input, int piece, boolean reads, boolean shortCut) {
    ByteBuf in = Vocabulary.bytes(input).writerIndex(0);
    RequestScanner scanner = new RequestScanner();
    Request request = new Request();
    request.prepare(BuiltinCommands.TABLE, reads);
    List<String> seen = new ArrayList<>();
    int start = 0;
    int at = 0;
    while (in.writerIndex() < input.length()) {
      in.writerIndex(Math.min(input.length(), in.writerIndex() + piece));
      while (true) {
        int end =
            shortCut && at == start
                ? SimpleCommands.read(in, at, BuiltinCommands.TABLE, request)
                : -1;
        Stop step = end >= 0 ? Stop.COMPLETE : scanner.scan(in, at, request);
        at = end >= 0 ? end : scanner.position();
        Objects.checkIndex(at, in.writerIndex() + 1);
        if (step == Stop.MALFORMED) {
          seen.add("malformed");
          return seen;
        } else if (step == Stop.INCOMPLETE) {
          break;
        } else if (end < 0) {
          request.complete();
        }
        start = at;
        seen.add(at + " " + describe(request));
      }
    }
    return seen;
  }

  private static String describe(Request request) {
    List<Object> facts = new ArrayList<>();
    facts.addAll(
        List.of(request.command().name(), request.argumentCount(), request.hasHiddenKeys()));
    facts.add(request.hasLeadingKey() ? request.keyHash(0) : "none");
    for (int i = 0; i < request.keyCount(); i++) {
      facts.add(Map.entry(request.key(i).latin1(), request.mayWriteKey(i)));
    }
    REPLIES.forEach(reply -> facts.add(request.change(Replies.headerOf(reply))));
    return facts.toString();
  }
}
