package io.nilwatch.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.faults.Desk;
import io.nilwatch.kit.RawClient;
import java.util.ArrayList;
import java.util.List;

/** No replies, however little they fit their commands, make a session throw or leak. */
public final class Sessions {
  private Sessions() {}

  public static void fuzzerTestOneInput(byte[] data) {
    List<String> steps = new ArrayList<>();
    for (byte b : data) {
      steps.add(pick(b >= 0 ? Vocabulary.COMMANDS : Vocabulary.WHOLE_REPLIES, b));
    }
    check(steps);
  }

  /** Commands as typed, and replies as on the wire. */
  static void check(List<String> steps) {
    Desk desk = new Desk(8192, event -> {});
    Desk.Connection connection = desk.connect();
    for (String step : steps) {
      if (step.endsWith("\r\n")) {
        connection.receive(step);
      } else {
        connection.send(RawClient.encode(step.split(" ")));
      }
    }
    connection.close();
    desk.letTimePass();
    assertThat(desk.bugs).isEmpty();
    assertThat(desk.bytesSpent()).isZero();
  }

  private static String pick(List<String> all, byte b) {
    return all.get((b & 0x7f) % all.size());
  }
}
