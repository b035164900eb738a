package io.nilwatch;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.FutureTask;
import java.util.function.UnaryOperator;

/** A load balancer on loopback, in front of a real server that can be swapped for another. */
public final class Forwarder implements AutoCloseable {
  /** Where new connections go. */
  public volatile int target;

  public volatile UnaryOperator<String> editRequests = UnaryOperator.identity();
  public volatile UnaryOperator<String> editReplies = UnaryOperator.identity();

  private final ServerSocket listener;
  private final List<Socket> sockets = new CopyOnWriteArrayList<>();

  public Forwarder(String host, int port, int target) throws IOException {
    this.target = target;
    listener = new ServerSocket(port, 128, InetAddress.getByName(host));
    inBackground(this::accept);
  }

  public int port() {
    return listener.getLocalPort();
  }

  private Object accept() throws IOException {
    while (true) {
      Socket near = listener.accept();
      Socket far = new Socket(InetAddress.getLoopbackAddress(), target);
      sockets.addAll(List.of(near, far));
      inBackground(() -> carry(near, far, bytes -> editRequests.apply(bytes)));
      inBackground(() -> carry(far, near, bytes -> editReplies.apply(bytes)));
    }
  }

  private static Object carry(Socket from, Socket to, UnaryOperator<String> edit)
      throws IOException {
    byte[] buffer = new byte[64 * 1024];
    try (from;
        to) {
      to.setTcpNoDelay(true);
      for (int count; (count = from.getInputStream().read(buffer)) >= 0; ) {
        to.getOutputStream()
            .write(edit.apply(new String(buffer, 0, count, ISO_8859_1)).getBytes(ISO_8859_1));
      }
    }
    return null;
  }

  /** Ends quietly when its socket closes. */
  public static void inBackground(Callable<?> work) {
    Thread thread = new Thread(new FutureTask<>(work), "forwarder");
    thread.setDaemon(true);
    thread.start();
  }

  @Override
  public void close() throws IOException {
    listener.close();
    for (Socket socket : sockets) {
      socket.close();
    }
  }
}
