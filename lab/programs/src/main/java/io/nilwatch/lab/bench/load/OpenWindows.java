package io.nilwatch.lab.bench.load;

import io.nilwatch.kit.RawClient;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * Other traffic, beside connections that each hold a WATCH. They take turns to read their keys, so
 * that no window lingers and is released.
 */
public record OpenWindows(int windows, List<Traffic> beside) implements Traffic {
  private static final long READ_EVERY = Duration.ofMillis(500).toNanos();

  @Override
  public void setUp(Generator generator, RawClient redis) {
    beside.forEach(traffic -> traffic.setUp(generator, redis));
    List<Holder> holders = new ArrayList<>();
    for (int i = 0; i < windows; i++) {
      holders.add(new Holder(generator.connect(), "held:" + i));
    }
    holders.forEach(Holder::watch);
    generator.setBackground(new Turns(holders));
  }

  private static final class Turns implements Runnable {
    private final List<Holder> holders;
    private long due = System.nanoTime();
    private int next;

    Turns(List<Holder> holders) {
      this.holders = holders;
    }

    @Override
    public void run() {
      for (long now = System.nanoTime(); due - now < 0; due += READ_EVERY / holders.size()) {
        holders.get(next).read();
        next = (next + 1) % holders.size();
      }
    }
  }

  private static final class Holder {
    private final Connection connection;
    private final Commands watch;
    private final Commands read;
    private boolean busy;

    Holder(Connection connection, String key) {
      this.connection = connection;
      watch = Commands.of("WATCH " + key);
      read = Commands.of("GET " + key);
    }

    void watch() {
      connection.call(watch, () -> {});
    }

    void read() {
      if (!busy) {
        busy = true;
        connection.call(read, () -> busy = false);
      }
    }
  }
}
