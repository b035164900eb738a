package io.nilwatch.kit;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;

/**
 * A blocking, byte-exact RESP2 and RESP3 client that shares no code with the proxy. Every string is
 * Latin-1: one character for each byte. One thread may send while another reads.
 */
public final class RawClient implements AutoCloseable {
  private static final int READ_TIMEOUT_MILLIS = 20_000;
  private static final int VERBATIM_FORMAT_LENGTH = "txt:".length();

  private static volatile BiConsumer<RawClient, String> onSend = (client, text) -> {};

  private final Socket socket;
  private final InputStream in;

  /** Takes over a connected socket, such as one with TLS. */
  public RawClient(Socket socket) throws IOException {
    socket.setTcpNoDelay(true);
    socket.setSoTimeout(READ_TIMEOUT_MILLIS);
    this.socket = socket;
    this.in = new BufferedInputStream(socket.getInputStream());
  }

  public static RawClient connect(int port) {
    try {
      return new RawClient(new Socket(InetAddress.getLoopbackAddress(), port));
    } catch (IOException e) {
      throw new UncheckedIOException("Cannot connect to port " + port, e);
    }
  }

  /** Has the listener, in place of any earlier one, told of what any client is about to send. */
  public static void onSend(BiConsumer<RawClient, String> listener) {
    onSend = listener;
  }

  /** A command as an array of bulk strings. */
  public static String encode(String... args) {
    StringBuilder command = new StringBuilder().append('*').append(args.length).append("\r\n");
    for (String arg : args) {
      command.append('$').append(arg.length()).append("\r\n").append(arg).append("\r\n");
    }
    return command.toString();
  }

  /** Sends one command and returns the next frame. */
  public String call(String... args) {
    send(args);
    return read();
  }

  /** Sends one command and returns the payload of its string or integer reply, or throws. */
  public String text(String... args) {
    String frame = call(args);
    int body = frame.indexOf('\n') + 1;
    int end = frame.length() - 2;
    char type = frame.charAt(0);
    if (type == '+' || type == ':') {
      return frame.substring(1, end);
    }
    if ((type == '$' || type == '=') && body <= end) {
      return frame.substring(type == '=' ? body + VERBATIM_FORMAT_LENGTH : body, end);
    }
    throw new IllegalStateException(args[0] + " did not answer with text: " + frame);
  }

  public void send(String... args) {
    sendRaw(encode(args));
  }

  public void sendRaw(String latin1) {
    if (latin1.chars().anyMatch(c -> c > 0xff)) {
      throw new IllegalArgumentException("Not Latin-1: give one character for each byte");
    }
    onSend.accept(this, latin1);
    try {
      socket.getOutputStream().write(latin1.getBytes(ISO_8859_1));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The next whole frame, which may be a push. An attribute comes with the frame it precedes. */
  public String read() {
    StringBuilder frame = new StringBuilder();
    try {
      for (long owed = 1; owed > 0; owed--) {
        owed += readElement(frame);
      }
    } catch (IOException e) {
      String start = frame.substring(0, Math.min(frame.length(), 200));
      throw new UncheckedIOException("No whole frame (" + e + ") after \"" + start + "\"", e);
    }
    return frame.toString();
  }

  public List<String> read(int count) {
    List<String> frames = new ArrayList<>();
    while (frames.size() < count) {
      frames.add(read());
    }
    return frames;
  }

  /** Everything up to the peer's close. */
  public String readToEnd() {
    try {
      return new String(in.readAllBytes(), ISO_8859_1);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public void shutdownOutput() {
    try {
      socket.shutdownOutput();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The port that the peer sees this client on. */
  public int localPort() {
    return socket.getLocalPort();
  }

  @Override
  public void close() {
    try {
      socket.close();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Appends one header and its payload, and returns how many more elements it announces. */
  private long readElement(StringBuilder frame) throws IOException {
    int start = frame.length();
    readLine(frame);
    String header = frame.substring(start + 1, frame.length() - 2);
    return switch (frame.charAt(start)) {
      case '+', '-', ':', '_', ',', '#', '(' -> 0;
      case '*', '~', '>' -> Math.max(0, Long.parseLong(header));
      case '%' -> 2 * Long.parseLong(header);
      case '|' -> 2 * Long.parseLong(header) + 1;
      case '$', '=', '!' -> {
        readPayload(frame, Integer.parseInt(header));
        yield 0;
      }
      default -> throw new IOException("not RESP");
    };
  }

  private void readLine(StringBuilder frame) throws IOException {
    int previous = 0;
    for (int next = in.read(); next >= 0; next = in.read()) {
      frame.append((char) next);
      if (previous == '\r' && next == '\n') {
        return;
      }
      previous = next;
    }
    throw new EOFException("connection closed");
  }

  private void readPayload(StringBuilder frame, int length) throws IOException {
    if (length < 0) {
      return;
    }
    byte[] payload = in.readNBytes(length + 2);
    frame.append(new String(payload, ISO_8859_1));
    if (payload.length < length + 2) {
      throw new EOFException("connection closed");
    }
  }
}
