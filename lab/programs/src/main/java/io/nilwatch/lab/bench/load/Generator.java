package io.nilwatch.lab.bench.load;

import io.nilwatch.kit.RawClient;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Drives every connection of a workload from the calling thread. */
public final class Generator implements AutoCloseable {
  private static final long PATIENCE = Duration.ofSeconds(60).toNanos();
  private static final int CONNECTS_AT_ONCE = 200;
  private static final Commands PING = Commands.of("PING");
  private static final ByteBuffer IN = ByteBuffer.allocateDirect(256 * 1024);

  private final Selector selector = Selector.open();
  private final List<SocketChannel> channels = new ArrayList<>();
  private final List<Actor> actors = new ArrayList<>();
  private final List<Runnable> checks = new ArrayList<>();
  private final int port;
  private Runnable background = () -> {};
  private Tally tally = new Tally();
  private long deadline = System.nanoTime();
  private int exchanges;

  private Generator(int port) throws IOException {
    this.port = port;
  }

  /** Returns with the connections open and idle. Only one generator may run at a time. */
  public static Generator open(Traffic traffic, int port, RawClient redis) throws IOException {
    Generator generator = new Generator(port);
    try {
      traffic.setUp(generator, redis);
      generator.drain();
      return generator;
    } catch (RuntimeException e) {
      generator.close();
      throw e;
    }
  }

  /** Every actor does at least one operation, and nothing is in flight on return. */
  public Tally run(Duration length) {
    tally = new Tally();
    long start = System.nanoTime();
    deadline = start + length.toNanos();
    actors.forEach(actor -> actor.begin(System.nanoTime()));
    drain();
    tally.onEnd(System.nanoTime() - start);
    return tally;
  }

  /** Throws unless Redis holds what the runs so far should have left. */
  public void verify() {
    checks.forEach(Runnable::run);
  }

  Connection connect() {
    try {
      SocketChannel channel =
          SocketChannel.open(new InetSocketAddress(InetAddress.getLoopbackAddress(), port));
      channels.add(channel);
      Connection connection = new Connection(channel, selector, this);
      // An overflowing accept queue would cost a second for each dropped handshake.
      if (channels.size() % CONNECTS_AT_ONCE == 0) {
        connection.call(PING, () -> {});
        drain();
      }
      return connection;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  void add(Actor actor) {
    actors.add(actor);
  }

  void addCheck(Runnable check) {
    checks.add(check);
  }

  /** Untimed work, which gets a turn after each poll of a run. */
  void setBackground(Runnable background) {
    this.background = background;
  }

  Tally tally() {
    return tally;
  }

  boolean isRunning(long now) {
    return now - deadline < 0;
  }

  void onExchangeBegun() {
    exchanges++;
  }

  void onExchangeEnded() {
    exchanges--;
  }

  private void drain() {
    long lastProgress = System.nanoTime();
    while (exchanges > 0) {
      int ready = poll();
      long now = System.nanoTime();
      if (ready > 0) {
        lastProgress = now;
      } else if (now - lastProgress > PATIENCE) {
        throw new IllegalStateException(exchanges + " connections got no reply for a minute");
      }
      if (isRunning(now)) {
        background.run();
      }
    }
  }

  private int poll() {
    try {
      return selector.select(key -> ((Connection) key.attachment()).onReady(IN), 1000);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() throws IOException {
    selector.close();
    for (SocketChannel channel : channels) {
      channel.close();
    }
  }
}
