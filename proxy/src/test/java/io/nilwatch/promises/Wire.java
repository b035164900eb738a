package io.nilwatch.promises;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;

/** A connection that moves bytes and parses none, so it can also compare what is not valid RESP. */
final class Wire implements Closeable {
  static final String CLOSED = "(closed)";
  static final String SILENCE = "(silence)";

  private final Socket socket;
  private final byte[] buffer = new byte[32 * 1024];

  Wire(int port, Duration patience) throws IOException {
    socket = new Socket(InetAddress.getLoopbackAddress(), port);
    socket.setTcpNoDelay(true);
    socket.setSoTimeout((int) patience.toMillis());
  }

  static void sleepMicros(long micros) {
    long end = System.nanoTime() + micros * 1000;
    for (long left = micros * 1000; left > 0; left = end - System.nanoTime()) {
      LockSupport.parkNanos(left);
    }
  }

  void send(String latin1) throws IOException {
    socket.getOutputStream().write(latin1.getBytes(ISO_8859_1));
  }

  /** What has arrived, without waiting. */
  String drain() throws IOException {
    int available = socket.getInputStream().available();
    return new String(socket.getInputStream().readNBytes(available), ISO_8859_1);
  }

  /** The next bytes, or {@link #CLOSED} or {@link #SILENCE}. */
  String next() throws IOException {
    try {
      int count = socket.getInputStream().read(buffer);
      return count < 0 ? CLOSED : new String(buffer, 0, count, ISO_8859_1);
    } catch (SocketTimeoutException e) {
      return SILENCE;
    } catch (SocketException reset) {
      return CLOSED;
    }
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }
}
