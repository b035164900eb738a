package io.nilwatch.agent.hooks;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nilwatch.agent.Probe;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A bar stands for a line's end. */
class ProbedInputTest {
  @ParameterizedTest
  @CsvSource({
    "+NILWATCH 1|+OK|, +OK|, true",
    "+NILWATCH 2|+OK|, +OK|, false",
    "+PONG|+NILWATCH 1|, +NILWATCH 1|, false",
    "$4|PONG|+OK|, +OK|, false",
    "-LOADING|-LOADING too|, -LOADING too|, false",
    "-NOAUTH|, '', false",
    "-DENIED protected mode|, -DENIED protected mode|, false",
    "HTTP/1.1 400|, HTTP/1.1 400|, false"
  })
  void theClientSeesTheRestWhereverThePacketsEnd(String sent, String seen, boolean accepted)
      throws IOException {
    for (int split = 0; split <= wire(sent).length(); split++) {
      Probe probe = new Probe();
      InputStream socket =
          new SequenceInputStream(
              stream(wire(sent).substring(0, split)), stream(wire(sent).substring(split)));

      assertThat(new ProbedInput(socket, probe).readAllBytes()).asString().isEqualTo(wire(seen));
      assertThat(probe.isAccepted()).isEqualTo(accepted);
    }
  }

  @Test
  void anErrorIsGivenBackAfterAResetButNotAfterATimeout() throws IOException {
    InputStream reset = errorAndThen(new SocketException("reset"));
    assertThat(reset.readNBytes(7)).asString().isEqualTo(wire("-FULL|"));
    assertThatThrownBy(reset::read).hasMessage("reset");

    assertThatThrownBy(errorAndThen(new SocketTimeoutException("late"))::read).hasMessage("late");
  }

  private static InputStream errorAndThen(IOException failure) {
    InputStream failing =
        new InputStream() {
          @Override
          public int read() throws IOException {
            throw failure;
          }
        };
    return new ProbedInput(new SequenceInputStream(stream(wire("-FULL|")), failing), new Probe());
  }

  private static String wire(String text) {
    return text.replace("|", "\r\n");
  }

  private static InputStream stream(String text) {
    return new ByteArrayInputStream(text.getBytes(ISO_8859_1));
  }
}
