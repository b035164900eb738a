package io.nilwatch.note;

import io.nilwatch.kit.RawClient;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Writes an agent's note from words such as {@code c1 l2 t3 read:7<add:42 cut1}: caller 1, lease 2,
 * trace 3, line 7 of {@code Shop.read} called from line 42 of {@code Shop.add}, and cut-window 1.
 */
public final class Notes {
  private Notes() {}

  public static String trace(int number) {
    return "00-%032x-%016x-01".formatted(number, number);
  }

  public static String encode(String words) {
    List<String> note = new ArrayList<>(List.of("NILWATCH"));
    for (String word : words.split(" ")) {
      if (word.contains(":")) {
        note.addAll(List.of("site", site(word)));
      } else if (word.startsWith("cut")) {
        note.addAll(List.of("cut-window", word.substring(3)));
      } else if (word.startsWith("c")) {
        note.addAll(List.of("caller", word));
      } else if (word.startsWith("l")) {
        note.addAll(List.of("lease", word.substring(1)));
      } else if (word.startsWith("t")) {
        note.addAll(List.of("trace", trace(Integer.parseInt(word.substring(1)))));
      }
    }
    return RawClient.encode(note.toArray(String[]::new));
  }

  private static String site(String word) {
    return Stream.of(word.split("<"))
        .map(frame -> frame.replaceFirst("(.*):(.*)", "Shop.java:$2 shop.Shop.$1"))
        .collect(Collectors.joining("\n"));
  }

  /** The first thing to send on a connection. */
  public static RawClient probe(RawClient client) {
    client.sendRaw(Opening.PROBE);
    if (!client.read().equals(Opening.ANSWER)) {
      throw new AssertionError("the probe was not answered");
    }
    return client;
  }

  /** Sends commands written as in redis-cli, each behind the note, and gives the last reply. */
  public static String call(RawClient client, String words, String... commands) {
    String reply = "";
    for (String command : commands) {
      client.sendRaw(encode(words) + RawClient.encode(command.split(" ")));
      reply = client.read();
    }
    return reply;
  }
}
