package io.nilwatch.faults;

import static io.nilwatch.Forwarder.inBackground;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/** A stretch of network on loopback that can fall silent, or cut a connection at a given byte. */
final class Cable implements AutoCloseable {
  private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

  private final ServerSocket listener = new ServerSocket(0, 128, LOOPBACK);
  private final Set<Socket> sockets = ConcurrentHashMap.newKeySet();
  private final AtomicLong bytesUntilCut = new AtomicLong(-1);
  private final int target;
  private volatile CompletableFuture<Boolean> carrying = CompletableFuture.completedFuture(true);

  Cable(int target) throws IOException {
    this.target = target;
    inBackground(this::accept);
  }

  int port() {
    return listener.getLocalPort();
  }

  /** Neither bytes nor a close get through, and neither end is told. */
  void stopCarrying() {
    carrying = new CompletableFuture<>();
  }

  void carryOn() {
    carrying.complete(true);
  }

  /** Lets so many more bytes pass, either way, and cuts the connection that has the next one. */
  void cutAfter(long bytes) {
    bytesUntilCut.set(bytes);
  }

  boolean hasCut() {
    return bytesUntilCut.get() < 0;
  }

  private Object accept() throws IOException {
    while (true) {
      Socket near = listener.accept();
      Socket far = new Socket(LOOPBACK, target);
      inBackground(() -> carry(near, far));
      inBackground(() -> carry(far, near));
    }
  }

  private Object carry(Socket from, Socket to) throws IOException {
    sockets.add(from);
    byte[] buffer = new byte[64 * 1024];
    try (from;
        to) {
      to.setTcpNoDelay(true);
      while (true) {
        int count = from.getInputStream().read(buffer);
        carrying.join();
        if (count < 0) {
          return null;
        }
        long allowed = bytesUntilCut.getAndUpdate(left -> Math.max(left - count, -1));
        boolean cut = allowed >= 0 && allowed < count;
        to.getOutputStream().write(buffer, 0, cut ? (int) allowed : count);
        if (cut) {
          return null;
        }
      }
    } finally {
      sockets.remove(from);
    }
  }

  @Override
  public void close() throws IOException {
    listener.close();
    for (Socket socket : sockets) {
      socket.close();
    }
    carryOn();
  }
}
