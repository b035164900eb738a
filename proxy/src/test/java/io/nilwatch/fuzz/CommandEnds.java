package io.nilwatch.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import com.code_intelligence.jazzer.api.BugDetectors;
import io.netty.buffer.ByteBuf;
import io.nilwatch.command.BuiltinCommands;
import io.nilwatch.command.Request;
import io.nilwatch.kit.RawClient;
import io.nilwatch.resp.RequestScanner;
import io.nilwatch.resp.RequestScanner.Stop;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/**
 * The scanner and a real Redis agree on where commands end. Its user may run nothing, so Redis
 * answers each command with one line of error, and those can be counted.
 */
public final class CommandEnds {
  static final String PORT = "nilwatch.fuzz.port";

  /** Redis reads this much at once, and so answers all of it before it sees the end. */
  private static final int ONE_READ = 16_000;

  /** No ACL stops these, or they make Redis hang up. */
  private static final Pattern UNSTOPPABLE = Pattern.compile("(?i)hello|quit|post|host:");

  private CommandEnds() {}

  /** Jazzer reports any connection but those to the test's own Redis. */
  public static void fuzzerInitialize() {
    BugDetectors.allowNetworkConnections(
        (host, port) -> host.equals("localhost") && port.equals(Integer.getInteger(PORT)));
  }

  public static void fuzzerTestOneInput(byte[] data) {
    String input = Vocabulary.REQUESTS.spell(data);
    if (input.length() <= ONE_READ && !UNSTOPPABLE.matcher(input).find()) {
      check(Integer.getInteger(PORT), input);
    }
  }

  private static void check(int port, String input) {
    List<Integer> ends = new ArrayList<>();
    boolean malformed = scan(input, ends) == Stop.MALFORMED;
    List<String> replies = ask(port, input);
    boolean refused = replies.removeIf(reply -> reply.startsWith("-ERR Protocol error"));
    // After malformed bytes the proxy claims nothing. After refused ones Redis runs nothing.
    if (!malformed) {
      assertThat(replies.size()).as(input).isLessThanOrEqualTo(ends.size());
    }
    if (!refused) {
      assertThat(replies.size()).as(input).isGreaterThanOrEqualTo(ends.size());
    }
    int count = Math.min(replies.size(), ends.size());
    if (count > 0) {
      int end = ends.get(count - 1);
      assertThat(ask(port, input.substring(0, end))).as(input).hasSize(count);
      assertThat(ask(port, input.substring(0, end - 1))).as(input).hasSize(count - 1);
    }
  }

  private static Stop scan(String input, List<Integer> ends) {
    ByteBuf in = Vocabulary.bytes(input);
    RequestScanner scanner = new RequestScanner();
    Request request = new Request();
    request.prepare(BuiltinCommands.TABLE, true);
    Stop step;
    while ((step = scanner.scan(in, scanner.position(), request)) == Stop.COMPLETE) {
      if (request.argumentCount() > 0) {
        ends.add(scanner.position());
      }
    }
    return step;
  }

  private static List<String> ask(int port, String input) {
    try (RawClient client = RawClient.connect(port)) {
      client.sendRaw(input);
      client.shutdownOutput();
      return new ArrayList<>(client.readToEnd().lines().toList());
    }
  }
}
