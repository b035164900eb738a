package io.nilwatch.resp;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.nilwatch.resp.RequestScanner.Stop;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RequestScannerTest {
  private static final String TRAILING = "*1\r\n$4\r\nPING\r\n";

  private record Result(Stop step, int end, List<String> arguments) {}

  private static Result scan(String input, int chunk) {
    List<String> arguments = new ArrayList<>();
    ArgumentSink sink =
        new ArgumentSink() {
          @Override
          public void begin(int argumentCount) {}

          @Override
          public boolean wants(int index, int length) {
            return true;
          }

          @Override
          public void take(int index, ByteBuf buffer, int offset, int length) {
            arguments.add(buffer.toString(offset, length, ISO_8859_1));
          }
        };
    ByteBuf in = Unpooled.wrappedBuffer(input.getBytes(ISO_8859_1)).writerIndex(0);
    RequestScanner scanner = new RequestScanner();
    Stop step = Stop.INCOMPLETE;
    while (step == Stop.INCOMPLETE && in.writerIndex() < input.length()) {
      in.writerIndex(Math.min(input.length(), in.writerIndex() + chunk));
      step = scanner.scan(in, scanner.position(), sink);
    }
    return new Result(step, scanner.position(), arguments);
  }

  private static void assertCommand(String input, String... arguments) {
    Result expected = new Result(Stop.COMPLETE, input.length(), List.of(arguments));
    assertThat(scan(input, input.length())).isEqualTo(expected);
    assertThat(scan(input, 1)).isEqualTo(expected);
    assertThat(scan(input + TRAILING, 1 << 20)).isEqualTo(expected);
  }

  @Test
  void readsBinaryAndEmptyArguments() {
    assertCommand("*3\r\n$3\r\nSET\r\n$0\r\n\r\n$6\r\n\r\n*1\0ÿ\r\n", "SET", "", "\r\n*1\0ÿ");
  }

  @Test
  void doesNotCheckTerminatorsBecauseTheServerDoesNot() {
    assertCommand("*2\rx$3\ryGETab$1\r\nkcd", "GET", "k");
  }

  @ParameterizedTest
  @ValueSource(strings = {"\r\n", "\n", " \t \r\n", "*0\r\n", "*-1\r\n", "*-25\r\n"})
  void emptyCommandsHaveNoArguments(String input) {
    assertCommand(input);
  }

  @Test
  void splitsInlineCommands() {
    assertCommand("  SET   k\tv \r\n", "SET", "k", "v");
    assertCommand("GET k\n", "GET", "k");
    assertCommand("SET \"a b\\x41\\n\\\"\\q\\xZ1\" ''\r\n", "SET", "a bA\n\"qxZ1", "");
    assertCommand("SET 'it\\'s \\n' pre\"fix\"\r\n", "SET", "it's \\n", "prefix");
  }

  @Test
  void streamsPastAnArgumentThatIsTooLongToKeep() {
    String value = "v".repeat(ArgumentSink.MAX_ARGUMENT + 1);
    assertCommand(
        "*3\r\n$1\r\na\r\n$" + value.length() + "\r\n" + value + "\r\n$1\r\nb\r\n", "a", "b");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "*x\r\n",
        "*\r\n",
        "*01\r\n",
        "*+1\r\n",
        "*-0\r\n",
        "*2147483648\r\n",
        "*1\r\n:1\r\n",
        "*1\r\n$-1\r\n",
        "*1\r\n$03\r\n",
        "*1\r\n$9999999999999999999\r\n",
        "GET \"k\r\n",
        "GET \"k\"x\r\n",
        "GET k\0\r\n"
      })
  void rejectsWhatTheServerRejects(String input) {
    assertThat(scan(input, 1).step).isEqualTo(Stop.MALFORMED);
    assertThat(scan(input + TRAILING, 1 << 20).end).isEqualTo(input.length());
  }

  @Test
  void givesUpOnAnEndlessLine() {
    assertThat(scan("a".repeat(RequestScanner.MAX_INLINE), 4096).step).isEqualTo(Stop.INCOMPLETE);
    assertThat(scan("a".repeat(RequestScanner.MAX_INLINE + 1), 4096).step)
        .isEqualTo(Stop.MALFORMED);
  }
}
