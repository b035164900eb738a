package io.nilwatch.lab.race;

import io.nilwatch.lab.Threads;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.Stream;

/** A loop that committed or gave up. Times are nanoseconds from the end of the lead-in. */
public record Operation(int client, int tries, boolean committed, long start, long end) {
  record Ending(int tries, boolean committed) {}

  /** Has each client, on a thread of its own, do one operation after another, and at least one. */
  static List<Operation> repeat(int clients, Duration length, IntFunction<Ending> operation) {
    List<List<Operation>> byClient =
        Stream.<List<Operation>>generate(ArrayList::new).limit(clients).toList();
    long zero = System.nanoTime() + Race.LEAD_IN.toNanos();
    Threads.start(
            clients,
            client -> {
              long start = System.nanoTime() - zero;
              do {
                Ending ending = operation.apply(client);
                long end = System.nanoTime() - zero;
                byClient
                    .get(client)
                    .add(new Operation(client, ending.tries(), ending.committed(), start, end));
                start = end;
              } while (start < length.toNanos());
            })
        .join();
    return byClient.stream().flatMap(List::stream).toList();
  }
}
