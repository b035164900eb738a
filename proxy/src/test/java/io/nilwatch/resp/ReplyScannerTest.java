package io.nilwatch.resp;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.nilwatch.resp.ReplyScanner.Stop;
import org.junit.jupiter.api.Test;

class ReplyScannerTest {
  /** The type of the reply and of each element, and where the reply ends. */
  private static String outline(String input, int chunk) {
    ByteBuf in = Unpooled.wrappedBuffer(input.getBytes(ISO_8859_1)).writerIndex(0);
    ReplyScanner scanner = new ReplyScanner();
    StringBuilder outline = new StringBuilder();
    while (true) {
      Stop step = scanner.scan(in, scanner.position());
      if (step == Stop.START || step == Stop.ELEMENT) {
        outline.append(scanner.header().isNil() ? 'n' : scanner.header().type());
      } else if (step == Stop.END) {
        return outline + "@" + scanner.position();
      } else if (step == Stop.MALFORMED || in.writerIndex() == input.length()) {
        return step.name();
      } else {
        in.writerIndex(Math.min(input.length(), in.writerIndex() + chunk));
      }
    }
  }

  private static void assertReply(String input, String types) {
    String expected = types + "@" + input.length();
    assertThat(outline(input, input.length())).isEqualTo(expected);
    assertThat(outline(input, 1)).isEqualTo(expected);
    assertThat(outline(input + "+OK\r\n", 1 << 24)).isEqualTo(expected);
  }

  @Test
  void resp2() {
    assertReply("+OK\r\n", "+");
    assertReply("+\r\n", "+");
    assertReply("-ERR " + "x".repeat(2000) + "\r\n", "-");
    assertReply(":-9223372036854775808\r\n", ":");
    assertReply("$5\r\n\r\n+x\n\r\n", "$");
    assertReply("$0\r\n\r\n", "$");
    assertReply("$-1\r\n", "n");
    assertReply("*-1\r\n", "n");
    assertReply("*0\r\n", "*");
    assertReply("*4\r\n:1\r\n*2\r\n*1\r\n$1\r\na\r\n*0\r\n$-1\r\n-ERR\r\n", "*:*n-");
  }

  @Test
  void resp3() {
    assertReply("_\r\n", "n");
    assertReply(
        "*4\r\n#t\r\n,-inf\r\n(123456789012345678901234567890\r\n=7\r\ntxt:a\nb\r\n", "*#,(=");
    assertReply("!3\r\nERR\r\n", "!");
    assertReply("%2\r\n+a\r\n~1\r\n:1\r\n+b\r\n%0\r\n", "%+~+%");
    assertReply(">2\r\n$10\r\ninvalidate\r\n_\r\n", ">$n");
  }

  @Test
  void anAttributeIsNotAValue() {
    assertReply("|1\r\n+k\r\n*2\r\n:1\r\n:2\r\n$1\r\na\r\n", "$");
    assertReply("*2\r\n|1\r\n+k\r\n+v\r\n:1\r\n*1\r\n|1\r\n+k\r\n+v\r\n:2\r\n", "*:*");
  }

  @Test
  void aPushInsideAnArrayIsNotAnElement() {
    assertReply("*2\r\n+OK\r\n>2\r\n$10\r\ninvalidate\r\n*1\r\n$1\r\nk\r\n:1\r\n", "*+:");
  }

  @Test
  void nestingHasNoLimit() {
    assertReply("*1\r\n".repeat(100_000) + ":1\r\n", "**");
  }

  @Test
  void otherBytesAreMalformed() {
    assertThat(outline("HTTP/1.1 200 OK\r\n", 1)).isEqualTo("MALFORMED");
    assertThat(outline("$?\r\n", 1)).isEqualTo("MALFORMED");
    assertThat(outline("$" + "1".repeat(40), 1)).isEqualTo("MALFORMED");
  }
}
