package io.nilwatch.fuzz;

import io.nilwatch.engine.MemoryConnection;
import io.nilwatch.engine.MemoryProxy;
import java.util.ArrayList;
import java.util.List;

/** No replies, however little they fit their commands, make the engine throw or leak. */
public final class Sessions {
  private static final List<String> EVENTS = List.of("pause", "pause", "drop", "drain");

  private Sessions() {}

  public static void fuzzerTestOneInput(byte[] data) {
    List<String> steps = new ArrayList<>();
    for (byte b : data) {
      steps.add(
          b >= 0
              ? pick(Vocabulary.COMMANDS, b)
              : b < -120 ? pick(EVENTS, b) : pick(Vocabulary.WHOLE_REPLIES, b));
    }
    check(steps);
  }

  /** Commands as typed, replies as on the wire, and events. */
  static void check(List<String> steps) {
    MemoryProxy proxy = new MemoryProxy();
    proxy.bytesForWatches = 8192;
    proxy.answeredByHand = true;
    MemoryConnection client = proxy.connect();

    for (String step : steps) {

      switch (step) {
        case "pause" -> proxy.pass(MemoryProxy.RELEASE_AFTER.multipliedBy(2));
        case "drop" -> client.engine.onServerClosed();
        case "drain" -> client.engine.drain();
        default -> {
          if (step.endsWith("\r\n")) {
            client.receive(step);
          } else {
            client.send(step);
          }
        }
      }
      proxy.serve();
      client = client.engine.isClosed() ? proxy.connect() : client;
    }
    proxy.finish();
  }

  private static String pick(List<String> all, byte b) {
    return all.get((b & 0x7f) % all.size());
  }
}
