package io.nilwatch.agent;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

/** The probe on one socket, and the reading of its reply. See docs/agent-protocol.md. */
public final class Probe {
  private static final int LONGEST_REPLY = 4096;
  private static volatile boolean everAccepted;

  private final StringBuilder reply = new StringBuilder();
  private int linesLeft = 1;
  private boolean over;
  private volatile boolean accepted;

  public static byte[] command() {
    return "*1\r\n$4\r\npInG\r\n".getBytes(ISO_8859_1);
  }

  /** Whether any socket of this process has reached nilwatch. */
  public static boolean everAccepted() {
    return everAccepted;
  }

  /** Whether this socket may carry notes. */
  public boolean isAccepted() {
    return accepted;
  }

  /** Whether the client has had a byte, after which the agent need read no more. */
  public boolean isOver() {
    return over;
  }

  /** Reads the socket's next byte, and says whether to remove it, as part of the probe's reply. */
  public boolean removes(byte next) {
    if (reply.isEmpty() && !over) {
      // What does not speak RESP is for the client to complain of.
      linesLeft = next == '+' || next == '-' ? 1 : next == '$' ? 2 : 0;
    }
    if (linesLeft == 0) {
      over = true;
      return false;
    }
    if (reply.length() < LONGEST_REPLY) {
      reply.append((char) (next & 0xff));
    } else if (next == '\n') {
      reply.append("\r\n");
    }
    if (next == '\n' && --linesLeft == 0 && "+NILWATCH 1\r\n".contentEquals(reply)) {
      accepted = true;
      everAccepted = true;
    }
    return true;
  }

  /**
   * The socket has closed. If one error is all that the server sent, it was no reply but the reason
   * for closing, such as too many clients.
   *
   * @return what the client must be given after all, which may be nothing
   */
  public byte[] closed() {
    String text = over || linesLeft > 0 ? "" : reply.toString();
    boolean unasked =
        text.startsWith("-") && !text.startsWith("-NOAUTH") && !text.startsWith("-NOPERM");
    over |= unasked;
    return unasked ? text.getBytes(ISO_8859_1) : new byte[0];
  }
}
