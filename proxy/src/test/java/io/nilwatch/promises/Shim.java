package io.nilwatch.promises;

import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.ThreadLocalRandom;

/**
 * Stands between the proxy and Redis. It delays requests, which widens the moments when a guard is
 * on the move, and cuts some replies in two.
 */
final class Shim implements Closeable {
  private final ServerSocket listener = new ServerSocket(0, 512, InetAddress.getLoopbackAddress());
  private final int serverPort;
  volatile int lagMicros;

  private interface Work {
    void run() throws IOException;
  }

  Shim(int serverPort) throws IOException {
    this.serverPort = serverPort;
    inBackground(this::accept, listener);
  }

  int port() {
    return listener.getLocalPort();
  }

  private void accept() throws IOException {
    while (true) {
      Socket proxy = listener.accept();
      Socket server = new Socket(InetAddress.getLoopbackAddress(), serverPort);
      proxy.setTcpNoDelay(true);
      server.setTcpNoDelay(true);
      inBackground(() -> carryRequests(proxy, server), server::shutdownOutput);
      inBackground(() -> carryReplies(server, proxy), proxy);
    }
  }

  private void carryRequests(Socket proxy, Socket server) throws IOException {
    byte[] buffer = new byte[128 * 1024];
    for (int count; (count = proxy.getInputStream().read(buffer)) >= 0; ) {
      Wire.sleepMicros(lagMicros);
      server.getOutputStream().write(buffer, 0, count);
    }
  }

  private static void carryReplies(Socket server, Socket proxy) throws IOException {
    byte[] buffer = new byte[16 * 1024];
    ThreadLocalRandom random = ThreadLocalRandom.current();
    try (server) {
      for (int count; (count = server.getInputStream().read(buffer)) >= 0; ) {
        int cut = random.nextInt(8) == 0 ? random.nextInt(count) : 0;
        if (cut > 0) {
          proxy.getOutputStream().write(buffer, 0, cut);
          Wire.sleepMicros(100);
        }
        proxy.getOutputStream().write(buffer, cut, count - cut);
      }
    }
  }

  private static void inBackground(Work work, Closeable afterwards) {
    Thread thread =
        new Thread(
            () -> {
              try (afterwards) {
                work.run();
              } catch (IOException closed) {
                // Either end may close at any time, which the other learns from `afterwards`.
              }
            },
            "shim");
    thread.setDaemon(true);
    thread.start();
  }

  @Override
  public void close() throws IOException {
    listener.close();
  }
}
