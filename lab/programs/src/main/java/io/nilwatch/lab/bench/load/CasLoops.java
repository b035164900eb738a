package io.nilwatch.lab.bench.load;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.nilwatch.kit.RawClient;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Increments a group of counters in three round trips: WATCH, a read, and MULTI to EXEC. With fewer
 * groups than connections they conflict, and try again at once.
 */
public record CasLoops(int connections, int groups, int keysEach) implements Traffic {
  private static final String ZERO = "000000000000";

  @Override
  public void setUp(Generator generator, RawClient redis) {
    List<Loop> loops = new ArrayList<>();
    List<String> seed = new ArrayList<>(List.of("MSET"));
    for (int group = 0; group < groups; group++) {
      keys(group).forEach(key -> seed.addAll(List.of(key, ZERO)));
    }
    redis.text(seed.toArray(String[]::new));
    for (int i = 0; i < connections; i++) {
      loops.add(new Loop(generator, keys(i % groups)));
    }
    loops.forEach(generator::add);
    generator.addCheck(() -> verify(loops.stream().mapToLong(loop -> loop.commits).sum(), redis));
  }

  private List<String> keys(int group) {
    return IntStream.range(0, keysEach).mapToObj(i -> "counter:{" + group + "}:" + i).toList();
  }

  private void verify(long commits, RawClient redis) {
    long total =
        IntStream.range(0, groups)
            .mapToLong(group -> Long.parseLong(redis.text("GET", keys(group).get(0))))
            .sum();
    if (total != commits) {
      throw new IllegalStateException(commits + " commits left the counters at " + total);
    }
  }

  private static final class Loop extends Actor {
    private final Generator generator;
    private final Connection connection;
    private final Commands watch;
    private final Commands read;
    private final Commands transaction;
    private final int[] valueEnds;
    private long commits;

    Loop(Generator generator, List<String> keys) {
      super(generator);
      this.generator = generator;
      connection = generator.connect();
      watch = Commands.of("WATCH " + String.join(" ", keys));
      read = Commands.of((keys.size() == 1 ? "GET " : "MGET ") + String.join(" ", keys));
      List<String> commands = new ArrayList<>(List.of("MULTI"));
      keys.forEach(key -> commands.add("SET " + key + " " + ZERO));
      commands.add("EXEC");
      transaction = Commands.of(commands);
      String text = ISO_8859_1.decode(transaction.bytes().rewind()).toString();
      valueEnds =
          IntStream.range(0, text.length())
              .filter(i -> text.startsWith(ZERO, i - ZERO.length()))
              .toArray();
    }

    @Override
    void operate() {
      connection.call(watch, () -> connection.call(read, this::onRead));
    }

    private void onRead() {
      for (int end : valueEnds) {
        long rest = connection.replies().number() + 1;
        for (int at = end - 1; rest > 0; at--, rest /= 10) {
          transaction.bytes().put(at, (byte) ('0' + rest % 10));
        }
      }
      connection.call(transaction, this::onExec);
    }

    private void onExec() {
      if (connection.replies().wasNil()) {
        generator.tally().onConflict(valueEnds.length);
      } else {
        commits++;
      }
      finish();
    }
  }
}
