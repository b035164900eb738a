package io.nilwatch.lab.agents;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.awaitility.Awaitility.await;

import io.nilwatch.kit.RawClient;
import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.net.ServerSocketFactory;

/** A relay that records commands with their notes. It can play nilwatch's part, and cut sockets. */
final class StandIn implements AutoCloseable {
  /** A command, the number of its socket, and its note, which is empty if it had none. */
  record Command(int socket, List<String> words, Map<String, String> note) {
    boolean is(String start) {
      return (String.join(" ", words) + " ").toUpperCase().startsWith(start.toUpperCase() + " ");
    }
  }

  private interface Job {
    void run() throws IOException;
  }

  final List<Command> commands = new CopyOnWriteArrayList<>();

  /** By socket, the latest note's lease, whether or not a command has followed it. */
  final Map<Integer, String> leases = new ConcurrentHashMap<>();

  /** Whether it answers probes and keeps notes to itself. If not, the server gets every byte. */
  volatile boolean answers = true;

  volatile int upstream;

  /** If set, it says only this after the first command, and ends the socket. */
  volatile String refusal;

  private final ServerSocket listener;
  private final List<Socket> sockets = new CopyOnWriteArrayList<>();
  private volatile String stopAt;
  private volatile boolean stopped;

  StandIn(int upstream) throws IOException {
    this(upstream, ServerSocketFactory.getDefault());
  }

  StandIn(int upstream, ServerSocketFactory factory) throws IOException {
    this.upstream = upstream;
    listener = factory.createServerSocket(0, 50, InetAddress.getLoopbackAddress());
    inBackground(
        () -> {
          for (int count = 0; ; count++) {
            Socket client = listener.accept();
            int number = count;
            sockets.add(client);
            inBackground(() -> relay(client, number));
          }
        });
  }

  int port() {
    return listener.getLocalPort();
  }

  String url() {
    return "redis://127.0.0.1:" + port();
  }

  /** The latest command that starts with these words. */
  Command last(String start) {
    return all(start).stream().reduce((a, b) -> b).orElseThrow(() -> new AssertionError(commands));
  }

  List<Command> all(String start) {
    return commands.stream().filter(command -> command.is(start)).toList();
  }

  List<Map<String, String>> notes() {
    return commands.stream().map(Command::note).filter(note -> !note.isEmpty()).toList();
  }

  /** The first note on the socket of this command. */
  Map<String, String> firstNoteWith(Command one) {
    return commands.stream()
        .filter(command -> command.socket == one.socket && !command.note.isEmpty())
        .findFirst()
        .orElseThrow(() -> new AssertionError(commands))
        .note;
  }

  /** Runs something that sends this command, and cuts the socket before the server has it. */
  void cutAt(String command, Runnable sender) throws IOException {
    stopped = false;
    stopAt = command;
    sender.run();
    await().atMost(Duration.ofMinutes(1)).pollInterval(Duration.ofMillis(5)).until(() -> stopped);
    cut();
  }

  /** Ends each socket in good order, since a reset makes clients fail the command in flight. */
  void cut() throws IOException {
    for (Socket socket : List.copyOf(sockets)) {
      sockets.remove(socket);
      try {
        socket.shutdownOutput();
      } catch (SocketException e) {
        // Its relay has ended it already.
      }
    }
  }

  private void relay(Socket client, int number) throws IOException {
    try (client;
        Socket server = new Socket(InetAddress.getLoopbackAddress(), upstream)) {
      client.setTcpNoDelay(true);
      server.setTcpNoDelay(true);
      OutputStream replies = client.getOutputStream();
      inBackground(
          () -> {
            server.getInputStream().transferTo(replies);
            client.shutdownOutput();
          });
      InputStream in = new BufferedInputStream(client.getInputStream());
      if (refusal != null) {
        read(in);
        replies.write(refusal.getBytes(ISO_8859_1));
        client.shutdownOutput();
        in.readAllBytes();
      }
      boolean answering = answers;
      boolean dropping = false;
      Map<String, String> note = new HashMap<>();
      for (boolean first = true; ; first = false) {
        List<String> words = read(in);
        boolean isNote = words.get(0).equals("NILWATCH");
        if (isNote) {
          for (int i = 1; i < words.size(); i += 2) {
            note.put(words.get(i), words.get(i + 1));
          }
          leases.compute(
              number,
              (any, old) -> words.contains("lease") ? words.get(words.indexOf("lease") + 1) : old);
        } else {
          Command command = new Command(number, words, note);
          commands.add(command);
          note = new HashMap<>();
          if (stopAt != null && command.is(stopAt)) {
            stopAt = null;
            dropping = true;
            stopped = true;
          }
        }
        if (answering && first && words.equals(List.of("pInG"))) {
          replies.write("+NILWATCH 1\r\n".getBytes(ISO_8859_1));
        } else if (!dropping && !(answering && isNote) && sockets.contains(client)) {
          String bytes = RawClient.encode(words.toArray(String[]::new));
          server.getOutputStream().write(bytes.getBytes(ISO_8859_1));
        }
      }
    }
  }

  private static List<String> read(InputStream in) throws IOException {
    List<String> words = new ArrayList<>();
    for (int count = number(in); count > 0; count--) {
      words.add(new String(in.readNBytes(number(in)), ISO_8859_1));
      in.skipNBytes(2);
    }
    return words;
  }

  private static int number(InputStream in) throws IOException {
    StringBuilder line = new StringBuilder();
    for (int next; (next = in.read()) != '\n'; line.append((char) next)) {
      if (next < 0) {
        throw new EOFException();
      }
    }
    return Integer.parseInt(line.substring(1).strip());
  }

  private static void inBackground(Job job) {
    Thread thread =
        new Thread(
            () -> {
              try {
                job.run();
              } catch (IOException e) {
                // One side has closed, which is how each of these jobs ends.
              }
            });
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
