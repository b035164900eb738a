package io.nilwatch.rules;

import io.netty.buffer.ByteBuf;
import io.nilwatch.Rig;
import io.nilwatch.command.Key;
import io.nilwatch.command.KeyPattern;
import io.nilwatch.command.Requests;
import io.nilwatch.engine.MemoryConnection;
import io.nilwatch.engine.MemoryProxy;
import io.nilwatch.event.Event;
import io.nilwatch.kit.RawClient;
import io.nilwatch.kit.RedisServer;
import io.nilwatch.note.Notes;
import io.nilwatch.resp.Reply;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * Plays programs as {@link Stage} does, as a check would see them, on a manual clock before a real
 * Redis. A {@code ~} is a pause past release-after, and {@code A[c1 l2] GET k} has a note in the
 * words of {@link Notes}.
 */
final class MemoryStage implements AfterEachCallback, AutoCloseable {
  private static final RedisServer REDIS = RedisServer.start();

  final MemoryProxy proxy = new MemoryProxy();
  final List<String> errors = new ArrayList<>();
  private final Map<String, MemoryConnection> clients = new HashMap<>();
  private final List<RawClient> sockets = new ArrayList<>();
  private final RawClient outsider = open();

  MemoryStage() {
    Rig.run(outsider, "FLUSHALL");
    proxy.forCheck = true;
    proxy.server =
        () -> {
          RawClient socket = open();
          return command -> socket.call(command.toArray(String[]::new));
        };
  }

  static RedisServer redis() {
    return REDIS;
  }

  private RawClient open() {
    sockets.add(REDIS.connect());
    return sockets.get(sockets.size() - 1);
  }

  MemoryStage play(String program) {
    Stage.play(program, this::perform, errors);
    return this;
  }

  private List<String> perform(String who, String step) {
    String note = step.startsWith("[") ? step.substring(1, step.indexOf(']')) : "";
    String what = note.isEmpty() ? step : step.substring(note.length() + 2).strip();
    if (who.equals("~")) {
      proxy.pass(MemoryProxy.RELEASE_AFTER.multipliedBy(2));
      return List.of();
    }
    List<String> commands = Stage.commandsOf(what);
    if (who.equals("X")) {
      return commands.stream().map(command -> Rig.call(outsider, command)).toList();
    }
    MemoryConnection client =
        clients
            .computeIfAbsent(
                who, any -> note.isEmpty() ? proxy.connect() : proxy.connect().withAgent())
            .as(note);
    if (what.equals("drops")) {
      clients.remove(who).engine.onClientClosed();
      proxy.serve();
      return List.of();
    }
    if (what.isEmpty()) {
      client.engine.onClientBytes(Requests.bytes(Notes.encode(note)), proxy.now());
      return List.of();
    }
    if (!what.startsWith("PIPE ")) {
      return commands.stream().map(client::call).toList();
    }
    String all = client.call(String.join(", ", commands));
    List<String> replies = new ArrayList<>();
    for (ByteBuf in = Requests.bytes(all); in.isReadable(); ) {
      int start = in.readerIndex();
      Reply.decode(in);
      replies.add(all.substring(start, in.readerIndex()));
    }
    return replies;
  }

  /**
   * All that have not been withdrawn, once no rule waits for more. Only a check minds a watch that
   * is open at a close, so those are left to its own test.
   */
  List<Finding> findings() {
    proxy.settleFindings();
    List<Finding> findings = new ArrayList<>();
    for (Event event : proxy.events) {
      if (event instanceof Finding finding
          && !finding.example().toString().contains("still open")) {
        findings.add(finding);
      } else if (event instanceof Finding.Withdrawn gone) {
        findings.removeIf(
            it ->
                it.rule() == gone.rule()
                    && it.isPossible()
                    && patternOf(it.key()).equals(patternOf(gone.key())));
      }
    }
    return findings;
  }

  private static String patternOf(Key key) {
    return key == null ? "(no key)" : KeyPattern.of(key).latin1();
  }

  /** Each rule and key pattern once, with a question mark if it is only possible. */
  List<String> summary() {
    Map<String, Boolean> possible = new LinkedHashMap<>();
    findings().forEach(it -> possible.merge(groupOf(it), it.isPossible(), Boolean::logicalAnd));
    return possible.keySet().stream().map(it -> it + (possible.get(it) ? "?" : "")).toList();
  }

  static String groupOf(Finding finding) {
    return finding.rule().id() + " " + patternOf(finding.key());
  }

  /** The commands of the last finding. */
  String example() {
    List<Finding> findings = findings();
    return findings.get(findings.size() - 1).example().stream()
        .map(
            step ->
                step.command()
                    + step.keys().stream()
                        .map(key -> " " + key.latin1())
                        .collect(Collectors.joining()))
        .collect(Collectors.joining(","));
  }

  @Override
  public void afterEach(ExtensionContext context) {
    close();
  }

  @Override
  public void close() {
    try {
      proxy.finish();
    } finally {
      Rig.run(outsider, "ACL SETUSER default allkeys allcommands", "CONFIG SET maxmemory 0");
      sockets.forEach(RawClient::close);
    }
  }
}
