package io.nilwatch.agent.hooks;

import io.nilwatch.agent.Probe;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.SocketTimeoutException;

/** A socket's input without the reply to the probe. */
final class ProbedInput extends InputStream {
  private final InputStream socket;
  private final Probe probe;
  private ByteArrayInputStream givenBack = new ByteArrayInputStream(new byte[0]);

  ProbedInput(InputStream socket, Probe probe) {
    this.socket = socket;
    this.probe = probe;
  }

  @Override
  public int read(byte[] into, int offset, int length) throws IOException {
    while (!probe.isOver() && length > 0) {
      int count;
      try {
        count = socket.read(into, offset, length);
      } catch (IOException e) {
        if (e instanceof SocketTimeoutException || !giveBack()) {
          throw e;
        }
        break;
      }
      if (count < 0 && !giveBack()) {
        return count;
      }
      for (int i = 0; i < count; i++) {
        if (!probe.removes(into[offset + i])) {
          System.arraycopy(into, offset + i, into, offset, count - i);
          return count - i;
        }
      }
    }
    return (givenBack.available() > 0 ? givenBack : socket).read(into, offset, length);
  }

  private boolean giveBack() {
    givenBack = new ByteArrayInputStream(probe.closed());
    return givenBack.available() > 0;
  }

  @Override
  public int read() throws IOException {
    byte[] one = new byte[1];
    return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
  }

  @Override
  public int available() throws IOException {
    return probe.isOver() ? socket.available() : 0;
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }
}
