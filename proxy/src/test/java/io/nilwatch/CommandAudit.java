package io.nilwatch;

import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.kit.RawClient;
import io.nilwatch.kit.RedisServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Holds what MONITOR sees against the manual's list of every command that the proxy may send. */
final class CommandAudit {
  private static final String HEADING = "## Every command that the proxy may send";
  private static final String CLIENT = "a client's connection";
  private static final Pattern QUOTED = Pattern.compile("`([^`]+)`");
  private static final Pattern OWN_NAME = Pattern.compile("\"SETNAME\" \"(nilwatch-[^\"]+)\"");

  // +1700000000.000001 [0 127.0.0.1:50000] "SET" "key" "value"
  private static final Pattern LINE =
      Pattern.compile("\\[\\d+ (\\S+:\\d+)] \"([^\"]*)\"(?: \"([^\"]*))?");

  private static final Pattern OWN_IN_LIST =
      Pattern.compile(" addr=(\\S+) .* name=(nilwatch-\\S+)");

  /** A test may have several rigs, and any of their clients may reach this server. */
  private static final Set<CommandAudit> RUNNING = ConcurrentHashMap.newKeySet();

  static {
    RawClient.onSend(
        (client, text) ->
            RUNNING.forEach(
                audit ->
                    audit.sent.computeIfAbsent(client, key -> new StringBuffer()).append(text)));
  }

  private final Map<RawClient, StringBuffer> sent = new ConcurrentHashMap<>();
  private final RedisServer redis;
  private final RawClient feed;
  private volatile boolean allClientsKnown = true;

  /** Redis keeps the lines until they are read. A server that wants a password gives none. */
  CommandAudit(RedisServer redis) {
    this.redis = redis;
    feed = redis.connect();
    RUNNING.add(this);
    feed.call("MONITOR");
    feed.send("CLIENT", "LIST");
  }

  /** What such a client sends is not recorded, so only the proxy's own connections are judged. */
  static void onUnknownClient() {
    RUNNING.forEach(audit -> audit.allClientsKnown = false);
  }

  /** By kind of connection, in upper case. */
  private static Map<String, Set<String>> listed() throws IOException {
    String page = Files.readString(Path.of("../docs/guarantees.md"));
    assertThat(page).contains(HEADING);
    Map<String, Set<String>> listed = new HashMap<>();
    for (String row : page.split(HEADING)[1].split("\n## ")[0].split("\n")) {
      String[] cells = row.split("\\|");
      if (row.startsWith("| `")) {
        boolean own = row.startsWith("| `nilwatch-");
        Set<String> commands =
            listed.computeIfAbsent(own ? row.split("`")[1] : CLIENT, kind -> new HashSet<>());
        QUOTED
            .matcher(cells[own ? cells.length - 1 : 1].toUpperCase(Locale.ROOT))
            .results()
            .forEach(found -> commands.add(found.group(1)));
      }
    }
    return listed;
  }

  /** Fails on a command that is not listed, and ran more often than the test sent it. */
  void check() throws IOException {
    String lines = readFeed();
    Map<String, Set<String>> listed = listed();
    Map<String, String> kinds = new HashMap<>();
    OWN_IN_LIST.matcher(lines).results().forEach(own -> kinds.put(own.group(1), own.group(2)));
    Set<String> reused = reusedAddresses();
    Map<String, List<String>> unlisted = new HashMap<>();
    for (String line : lines.lines().toList()) {
      Matcher seen = LINE.matcher(line);
      if (!seen.find() || reused.contains(seen.group(1))) {
        continue;
      }
      String name = seen.group(2).toUpperCase(Locale.ROOT);
      Matcher own = OWN_NAME.matcher(line);
      if (name.equals("HELLO") && own.find()) {
        kinds.put(seen.group(1), own.group(1));
      } else if (name.equals("RESET")) {
        // A release with reset is tried out on a side connection, which then acts as a client's.
        kinds.remove(seen.group(1), "nilwatch-side");
      }
      String kind = kinds.getOrDefault(seen.group(1), CLIENT);
      Set<String> allowed = listed.getOrDefault(kind, Set.of());
      String withArgument = (name + " " + seen.group(3)).toUpperCase(Locale.ROOT);
      boolean judged = allClientsKnown || !kind.equals(CLIENT);
      if (judged && !allowed.contains(name) && !allowed.contains(withArgument)) {
        unlisted.computeIfAbsent(name, key -> new ArrayList<>()).add(name + " on " + kind);
      }
    }
    String bySelf = String.join("\n", sent.values());
    unlisted.entrySet().removeIf(seen -> seen.getValue().size() <= count(seen.getKey(), bySelf));
    assertThat(unlisted.values().stream().flatMap(List::stream).distinct())
        .as("sent by the proxy, and not listed in docs/guarantees.md")
        .isEmpty();
  }

  /** MONITOR shows no close, so it cannot tell apart two connections that had the same port. */
  private Set<String> reusedAddresses() {
    Set<String> seen = new HashSet<>();
    return redis.accepted().stream().filter(address -> !seen.add(address)).collect(toSet());
  }

  private static long count(String word, String text) {
    return Pattern.compile("(?i)\\b" + Pattern.quote(word) + "\\b").matcher(text).results().count();
  }

  private String readFeed() {
    try (feed) {
      feed.send("QUIT");
      return feed.readToEnd();
    } catch (UncheckedIOException serverWasKilled) {
      return "";
    } finally {
      RUNNING.remove(this);
    }
  }
}
