package io.nilwatch.rules;

import static io.nilwatch.Rig.call;
import static io.nilwatch.Rig.patiently;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import io.nilwatch.Rig;
import io.nilwatch.kit.RawClient;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.provider.Arguments;

/**
 * Plays a program whose steps are separated by semicolons. A and B are connections through the
 * proxy, and X is a direct one.
 *
 * <pre>
 * A GET k, GET j      commands, each sent after the reply to the one before
 * A PIPE GET k, GET j the same in one write
 * A TX SET k 1        MULTI, the commands, EXEC
 * A drops             the connection closes
 * ~ lost-watch        a pause, until the rule has one more finding
 * 10x A GET k         the step, ten times
 * ... = ok nil        how the last replies start; see {@link #SHORTHAND}
 * </pre>
 */
final class Stage {
  private static final Map<String, String> SHORTHAND =
      Map.of("ok", "+OK", "nil", "*-1", "commit", "*1", "abort", "-EXECABORT", "error", "-ERR");

  final List<String> errors = new ArrayList<>();
  private final Map<String, RawClient> clients = new HashMap<>();
  private final Map<String, Integer> pauses = new HashMap<>();
  private final Rig rig;
  private int marks;

  Stage(Rig rig) {
    this.rig = rig;
  }

  /**
   * A program with a pause gets a short release-after, which a loaded machine can pass anywhere.
   */
  static Stage play(Rig rig, String program, String... flags) {
    List<String> all = new ArrayList<>(List.of(flags));
    if (program.contains("~ ")) {
      all.addAll(List.of("--release-after", "20ms"));
      Stream.of("lingering-watch", "abandoned-multi")
          .filter(rule -> !program.contains("~ " + rule))
          .forEach(rule -> all.addAll(List.of("--ignore", rule)));
    }
    return new Stage(rig.start(all.toArray(String[]::new))).play(program);
  }

  Stage play(String program) {
    play(program, this::perform, errors);
    return this;
  }

  /** Has each step performed, which gives its replies, and checks those that the step expects. */
  static void play(
      String program, BiFunction<String, String, List<String>> perform, List<String> errors) {
    for (String step : program.strip().split("\\s*;\\s*")) {
      String[] parts = step.replaceFirst("^10x ", "").split(" = ", 2);
      for (int times = step.startsWith("10x ") ? 10 : 1; times > 0; times--) {
        List<String> replies =
            perform.apply(parts[0].substring(0, 1), parts[0].substring(1).strip());
        replies.stream().filter(reply -> reply.startsWith("-")).forEach(errors::add);
        List<String> expected = parts.length == 1 ? List.of() : List.of(parts[1].split(" "));
        for (int i = 0; i < expected.size(); i++) {
          assertThat(replies.get(replies.size() - expected.size() + i))
              .as("%s: %s", step, replies)
              .startsWith(SHORTHAND.getOrDefault(expected.get(i), expected.get(i)));
        }
      }
    }
  }

  static List<String> commandsOf(String what) {
    return List.of(
        what.replaceFirst("^TX (.*)", "MULTI, $1, EXEC").replace("PIPE ", "").split(", "));
  }

  private List<String> perform(String who, String what) {
    if (who.equals("~")) {
      rig.awaitCount("findings_total{rule=\"" + what, pauses.merge(what, 1, Integer::sum));
      return List.of();
    }
    RawClient client = client(who);
    if (what.equals("drops")) {
      long closed = rig.count("connections_closed_total");
      clients.remove(who).close();
      rig.awaitCount("connections_closed_total", closed + 1);
      return List.of();
    }
    List<String> commands = commandsOf(what);
    if (!what.startsWith("PIPE ")) {
      return commands.stream().map(command -> call(client, command)).toList();
    }
    client.sendRaw(String.join("\r\n", commands) + "\r\n");
    return client.read(commands.size());
  }

  RawClient client(String who) {
    return clients.computeIfAbsent(
        who, name -> name.equals("X") ? rig.direct() : rig.connect("CLIENT SETNAME " + name));
  }

  /**
   * Waits until every sighting so far is listed. Rules run in order on a thread of their own, so a
   * last mistake of the stage's own shows that they have seen all before it.
   */
  List<JsonObject> findings() {
    String mark = "last" + (char) ('a' + marks++);
    try (RawClient client = rig.connect()) {
      client.sendRaw("MULTI\r\nSET " + mark + "\r\nEXEC\r\n");
      client.read(3);
    }
    patiently().until(() -> rig.get("/api/findings").contains(mark));
    return patiently()
        .until(
            () -> rig.list("/api/findings"),
            all ->
                all.stream().mapToLong(one -> one.get("count").getAsLong()).sum()
                    == rig.count("findings_total"))
        .stream()
        .filter(one -> !one.get("keyPattern").getAsString().matches("last."))
        .toList();
  }

  /** The commands of the most frequent finding. */
  String example() {
    return findings().get(0).get("example").toString().replaceAll("[\"\\[\\]]", "");
  }

  /** Rule and key pattern, and a question mark if it is only possible. */
  List<String> summary() {
    return findings().stream().map(Stage::summary).toList();
  }

  static String summary(JsonObject finding) {
    return finding.get("rule").getAsString()
        + " "
        + finding.get("keyPattern").getAsString()
        + (finding.get("possible").getAsBoolean() ? "?" : "");
  }

  /** Two lines a program: its name, a bar and its findings; then its steps. */
  static Stream<Arguments> corpus(String text) {
    List<String> lines = text.lines().toList();
    return IntStream.range(0, lines.size() / 2)
        .mapToObj(
            i -> {
              String[] head = lines.get(2 * i).split(" \\| ?");
              String[] findings = head.length == 1 ? new String[0] : head[1].split(", ");
              return Arguments.of(head[0], findings, lines.get(2 * i + 1));
            });
  }
}
