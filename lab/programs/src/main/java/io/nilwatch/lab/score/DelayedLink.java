package io.nilwatch.lab.score;

import io.nilwatch.lab.Threads;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;

/** A way to a loopback port on which bytes take from half of a delay to all of it. */
final class DelayedLink implements AutoCloseable {
  private final ServerSocket listener;

  DelayedLink(int target, Duration there, Duration back) {
    try {
      listener = new ServerSocket(0, 0, InetAddress.getLoopbackAddress());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    Threads.EACH_ITS_OWN.execute(() -> accept(target, there, back));
  }

  int port() {
    return listener.getLocalPort();
  }

  private void accept(int target, Duration there, Duration back) {
    try {
      while (true) {
        Socket near = listener.accept();
        Socket far = new Socket(InetAddress.getLoopbackAddress(), target);
        Threads.EACH_ITS_OWN.execute(() -> carry(near, far, there));
        Threads.EACH_ITS_OWN.execute(() -> carry(far, near, back));
      }
    } catch (IOException closed) {
      close();
    }
  }

  /** Bytes that arrive during a pause wait for its end too, as they would in a router's queue. */
  private static void carry(Socket from, Socket to, Duration delay) {
    byte[] bytes = new byte[256 * 1024];
    try (from;
        to) {
      to.setTcpNoDelay(true);
      InputStream in = from.getInputStream();
      for (int count = in.read(bytes); count > 0; count = in.read(bytes)) {
        long half = delay.toNanos() / 2;
        Threads.pause(Duration.ofNanos(half + ThreadLocalRandom.current().nextLong(half + 1)));
        to.getOutputStream().write(bytes, 0, count);
      }
    } catch (IOException ended) {
      // Both ends are closed, which is how the other direction learns of it.
    }
  }

  @Override
  public void close() {
    try {
      listener.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
