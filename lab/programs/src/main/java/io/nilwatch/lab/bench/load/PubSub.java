package io.nilwatch.lab.bench.load;

import io.nilwatch.kit.RawClient;
import java.util.ArrayList;
import java.util.List;

/** One publisher to a channel, which waits until every subscriber has its last message. */
public record PubSub(int channels, int subscribersEach, int valueBytes) implements Traffic {
  @Override
  public void setUp(Generator generator, RawClient redis) {
    // A fresh name, since the last run's subscribers may not have left yet.
    String prefix = "news:" + redis.text("INCR", "news") + ":";
    for (int i = 0; i < channels; i++) {
      generator.add(new Publisher(generator, prefix + i));
    }
  }

  private final class Publisher extends Actor {
    private final List<Connection> subscribers = new ArrayList<>();
    private final Runnable onArrival = this::onArrival;
    private final Connection connection;
    private final Commands publish;
    private int awaited;

    Publisher(Generator generator, String channel) {
      super(generator);
      connection = generator.connect();
      publish = Commands.of("PUBLISH " + channel + " " + "x".repeat(valueBytes));
      for (int i = 0; i < subscribersEach; i++) {
        Connection subscriber = generator.connect();
        subscriber.call(Commands.of("SUBSCRIBE " + channel), () -> {});
        subscribers.add(subscriber);
      }
    }

    @Override
    void operate() {
      awaited = subscribers.size() + 1;
      subscribers.forEach(subscriber -> subscriber.expect(1, onArrival));
      connection.call(publish, onArrival);
    }

    private void onArrival() {
      if (--awaited == 0) {
        finish();
      }
    }
  }
}
