package io.nilwatch.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.faults.Desk;
import io.nilwatch.kit.RawClient;
import java.util.List;

/** No replies, however little they fit their commands, make a session throw or leak. */
public final class Sessions {
  private Sessions() {}

  public static void fuzzerTestOneInput(byte[] data) {
    Desk desk = new Desk(8192, event -> {});
    Desk.Connection connection = desk.connect();
    for (byte b : data) {
      if (b >= 0) {
        connection.send(RawClient.encode(pick(Vocabulary.COMMANDS, b).split(" ")));
      } else {
        connection.receive(pick(Vocabulary.WHOLE_REPLIES, b));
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
