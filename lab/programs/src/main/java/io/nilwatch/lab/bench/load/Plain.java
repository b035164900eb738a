package io.nilwatch.lab.bench.load;

import io.nilwatch.kit.RawClient;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** GET or SET over a set of keys, each connection waiting for one pipeline before the next. */
public record Plain(boolean writes, int connections, int pipeline, int valueBytes, String suffix)
    implements Traffic {
  private static final int MOST_KEYS = 1000;
  private static final int MOST_BYTES = 8 << 20;

  public static Plain get(int connections, int pipeline, int valueBytes) {
    return new Plain(false, connections, pipeline, valueBytes, "");
  }

  public static Plain set(int connections, int pipeline, int valueBytes) {
    return new Plain(true, connections, pipeline, valueBytes, "");
  }

  /** With these words behind each value. */
  public Plain withOptions(String options) {
    return new Plain(writes, connections, pipeline, valueBytes, " " + options);
  }

  @Override
  public void setUp(Generator generator, RawClient redis) {
    String value = "x".repeat(valueBytes);
    int keys = Math.min(MOST_KEYS, MOST_BYTES / valueBytes);
    List<String> seed = new ArrayList<>(List.of("MSET"));
    IntStream.range(0, keys).forEach(i -> seed.addAll(List.of(key(i), value)));
    redis.text(seed.toArray(String[]::new));

    IntFunction<String> command =
        i -> writes ? "SET " + key(i % keys) + " " + value + suffix : "GET " + key(i % keys);
    List<Commands> batches = new ArrayList<>();
    for (int i = 0; i < keys; i += pipeline) {
      batches.add(Commands.of(IntStream.range(i, i + pipeline).mapToObj(command).toList()));
    }
    for (int i = 0; i < connections; i++) {
      generator.add(new Caller(generator, batches, i));
    }
  }

  private String key(int index) {
    return "key:" + valueBytes + ":" + index;
  }

  private final class Caller extends Actor {
    private final Connection connection;
    private final List<Commands> batches;
    private final Runnable onReplies = this::onReplies;
    private int turn;

    Caller(Generator generator, List<Commands> batches, int firstTurn) {
      super(generator);
      this.connection = generator.connect();
      this.batches = batches;
      this.turn = firstTurn;
    }

    @Override
    void operate() {
      turn = (turn + 1) % batches.size();
      connection.call(batches.get(turn), onReplies);
    }

    private void onReplies() {
      if (!writes && connection.replies().length() != valueBytes) {
        throw new IllegalStateException("GET did not return the value that was set");
      }
      finish();
    }
  }
}
