package io.nilwatch.promises;

import io.nilwatch.kit.RedisServer;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * The oracle. It knows nothing of which command gets how many replies: a step is over when the
 * server's own byte counters show that it has read all that was sent, and has nothing left to say.
 */
final class DirectRun extends Run {
  /** What each connection received, then the outside writer; and how many were left blocked. */
  record Effect(List<String> received, long blocked) {}

  record Recording(List<Effect> effects, Map<String, String> data) {}

  /** Shrinking has cut a program into one that cannot be run to its end. */
  static final class Stuck extends RuntimeException {}

  private long blocked;

  DirectRun(RedisServer server, long lifeMillis) throws IOException {
    super(server, server.port(), PATIENCE, lifeMillis);
  }

  Recording record(Program program) throws IOException {
    String stats = ask("INFO stats");
    bytesSent = field(stats, "total_net_input_bytes");
    bytesReceived = field(stats, "total_net_output_bytes") + stats.length();
    List<Effect> effects = new ArrayList<>();
    for (Step step : program.steps()) {
      if (blocked > 0 && step.connection() != Step.NO_CONNECTION) {
        throw new Stuck();
      }
      String outside = start(step);
      List<String> received = settle(step instanceof Step.Pause);
      received.add(outside);
      if (step instanceof Step.Hangup) {
        int closed = step.connection();
        received.set(closed, received.get(closed) + wires.get(closed).next());
        reconnect(closed);
      }
      if (blocked > 0 || step.lines().stream().anyMatch(line -> line.is("BLPOP"))) {
        blocked = blockedClients();
      }
      effects.add(new Effect(received, blocked));
    }
    return new Recording(effects, data());
  }

  /** Twice in a row, because the server writes only at the end of a pass of its loop. */
  private List<String> settle(boolean idle) throws IOException {
    List<StringBuilder> received = wires.stream().map(wire -> new StringBuilder()).toList();
    long deadline = System.nanoTime() + PATIENCE.toNanos();
    for (int quiet = idle ? 2 : 0; quiet < 2; ) {
      for (int i = 0; i < wires.size(); i++) {
        String bytes = wires.get(i).drain();
        received.get(i).append(bytes);
        bytesReceived += bytes.length();
        quiet = bytes.isEmpty() ? quiet : 0;
      }
      long receivedBefore = bytesReceived;
      String stats = ask("INFO stats");
      boolean even =
          field(stats, "total_net_input_bytes") == bytesSent
              && field(stats, "total_net_output_bytes") == receivedBefore;
      quiet = even ? quiet + 1 : 0;
      if (System.nanoTime() - deadline > 0) {
        throw new IllegalStateException("The server's byte counters do not add up: " + stats);
      }
    }
    return new ArrayList<>(received.stream().map(bytes -> normalised(bytes.toString())).toList());
  }

  @Override
  void send(Step.Send step) throws IOException {
    write(step.connection(), String.join("", step.lines().stream().map(Line::bytes).toList()));
  }

  /** Without the proxy a pause changes nothing. */
  @Override
  void pause(int micros) {}
}
