package io.nilwatch.lab.bench;

import com.sun.management.ThreadMXBean;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.util.Arrays;

/** Runs inside the proxy's JVM, and answers each byte with what the relay thread has allocated. */
public final class AllocationAgent {
  private AllocationAgent() {}

  public static void agentmain(String port) throws IOException {
    long[] relays =
        Thread.getAllStackTraces().keySet().stream()
            .filter(thread -> thread.getName().startsWith("nilwatch-relay"))
            .mapToLong(Thread::getId)
            .toArray();
    if (relays.length == 0) {
      throw new IllegalStateException("No thread is named nilwatch-relay");
    }
    Socket socket = new Socket(InetAddress.getLoopbackAddress(), Integer.parseInt(port));
    Thread thread = new Thread(() -> answer(socket, relays), "bench-agent");
    thread.setDaemon(true);
    thread.start();
  }

  private static void answer(Socket socket, long[] relays) {
    ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    try (socket) {
      while (socket.getInputStream().read() >= 0) {
        long bytes = Arrays.stream(threads.getThreadAllocatedBytes(relays)).sum();
        socket.getOutputStream().write(ByteBuffer.allocate(Long.BYTES).putLong(bytes).array());
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
