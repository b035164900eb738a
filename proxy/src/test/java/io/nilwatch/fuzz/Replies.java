package io.nilwatch.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.api.FuzzedDataProvider;
import io.netty.buffer.ByteBuf;
import io.nilwatch.resp.Canonical;
import io.nilwatch.resp.Header;
import io.nilwatch.resp.ReplyScanner;
import io.nilwatch.resp.ReplyScanner.Stop;
import java.util.ArrayList;
import java.util.List;

/** Replies read the same in any pieces, and the short cut ends each where the scanner does. */
public final class Replies {
  private Replies() {}

  public static void fuzzerTestOneInput(FuzzedDataProvider data) {
    int first = data.consumeInt(1, 60);
    int piece = data.consumeInt(1, 60);
    String input = Vocabulary.REPLIES.spell(data.consumeRemainingAsBytes());
    assertThat(read(input, first, piece)).as(input).isEqualTo(read(input, input.length(), 0));
  }

  static Header headerOf(String reply) {
    ReplyScanner scanner = new ReplyScanner();
    scanner.scan(Vocabulary.bytes(reply), 0);
    return scanner.header();
  }

  static List<String> read(String input, int first, int piece) {
    ByteBuf in = Vocabulary.bytes(input).writerIndex(Math.min(first, input.length()));
    ReplyScanner scanner = new ReplyScanner();
    List<String> seen = new ArrayList<>();
    while (true) {
      int from = scanner.position();
      if (scanner.isBetweenReplies()) {
        checkShortCut(in, from);
      }
      Stop step = scanner.scan(in, from);
      assertThat(scanner.position()).isBetween(from, in.writerIndex());
      Header header = scanner.header();
      if (step == Stop.START || step == Stop.ELEMENT) {
        seen.add(
            step + " " + scanner.headerStart() + header.type() + header.number() + header.text());
      } else if (step == Stop.END) {
        seen.add("END " + scanner.position());
      } else if (step == Stop.MALFORMED || in.writerIndex() == input.length()) {
        seen.add(step.name());
        return seen;
      } else {
        in.writerIndex(Math.min(input.length(), in.writerIndex() + piece));
      }
    }
  }

  private static void checkShortCut(ByteBuf in, int from) {
    int end = Canonical.endOfScalar(in, from);
    if (end >= 0) {
      ReplyScanner scanner = new ReplyScanner();
      assertThat(scanner.scan(in, from)).isEqualTo(Stop.START);
      assertThat(scanner.header().type()).isIn('+', ':', '$');
      assertThat(scanner.scan(in, scanner.position())).isEqualTo(Stop.END);
      assertThat(scanner.position()).isEqualTo(end);
    }
  }
}
