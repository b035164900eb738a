package io.nilwatch.retry;

import static io.nilwatch.Rig.COMMITTED;
import static io.nilwatch.Rig.NIL;
import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.engine.MemoryConnection;
import io.nilwatch.engine.MemoryProxy;
import io.nilwatch.event.Conflict;
import io.nilwatch.event.Event.Count;
import io.nilwatch.event.LoopEnd;
import io.nilwatch.note.Notes;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Retry loops where an agent names the request. */
class NamedLoopsTest {
  @RegisterExtension final MemoryProxy proxy = new MemoryProxy();

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          t1 c1 buy:4       | t1 c2 buy:4       | k | 0    | committed 2
          t1 c1 buy:4<web:1 | t1 c1 buy:4<buy:9 | k | 0    | committed 2
          t1 c1 buy:4       | t1 c1 buy:4       | k | 9000 | committed 2
          t1 c1             | t1 c2             | k | 0    | committed 2
          c1 l1 buy:4       | c1 l2 buy:4       | k | 0    | committed 2
          t1 c1 buy:4       | t2 c1 buy:4       | k | 0    | committed 1, abandoned 1
          t1 c1 buy:4       | t1 c1 undo:8      | k | 0    | committed 1, abandoned 1
          t1 c1 buy:4       | t1 c1 buy:4       | j | 0    | committed 1, abandoned 1
          t1 c1 buy:4       | c1 buy:4          | k | 0    | abandoned 1
          c1 buy:4          | c2 buy:4          | k | 0    | abandoned 1
          c1 buy:4          | c1 buy:4          | k | 3000 | abandoned 1
          """)
  void aRetryIsTheSameRequestAtTheSameLine(
      String first, String second, String key, int pause, String expected) {
    for (boolean sameConnection : List.of(true, false)) {
      proxy.events.clear();
      MemoryConnection client = connect();
      attempt(client.as(first), "k", false);
      pass(pause);
      attempt((sameConnection ? client : connect()).as(second), key, true);
      assertThat(String.join(", ", ends())).isEqualTo(expected);
    }
  }

  @ParameterizedTest
  @CsvSource({"c1 buy:4", "t1 c1 buy:4"})
  void aLoopGoesOnWhenNotesBeginAfterItsFirstAttempt(String note) {
    MemoryConnection client = connect();
    attempt(client, "k", false);
    attempt(client.as(note), "k", false);
    attempt(client, "k", true);
    assertThat(ends()).containsExactly("unknown 1", "committed 3");
  }

  @Test
  void aBackoffMayKeepDoubling() {
    MemoryConnection client = connect().as("t1 buy:4");
    for (int seconds = 1; seconds <= 32; seconds *= 2) {
      attempt(client, "k", false);
      pass(1000 * seconds);
    }
    attempt(client, "k", true);
    assertThat(ends()).containsExactly("committed 7");
  }

  @Test
  void manyRequestsOnOneKeyAndAPoolAreCountedExactly() {
    Random random = new Random(1);
    List<MemoryConnection> pool = List.of(connect(), connect(), connect());
    List<int[]> running = new ArrayList<>();
    List<String> expected = new ArrayList<>();
    for (int trace = 1, lease = 1; trace <= 300 || !running.isEmpty(); lease++) {
      while (running.size() < 8 && trace <= 300) {
        running.add(new int[] {trace++, 0});
      }
      int[] request = running.get(random.nextInt(running.size()));
      boolean wins = random.nextInt(4) == 0;
      String words = "t%s c%s l%s buy:4".formatted(request[0], random.nextInt(8), lease);
      attempt(pool.get(random.nextInt(3)).as(words), "k", wins);
      if (++request[1] == 3 || wins) {
        running.remove(request);
        expected.add((wins ? "committed " : "abandoned ") + request[1]);
      }
      pass(1);
    }
    assertThat(ends()).containsExactlyInAnyOrderElementsOf(expected).contains("abandoned 3");
  }

  @Test
  void aCompareAndSetThatFindsItsValueMovedIsATry() {
    attempt(connect().as("c9 buy:4"), "k", false);
    for (String request : List.of("t1 c1", "c2")) {
      connect().as(request + " l1 add:7").call("WATCH k, UNWATCH");
      attempt(connect().as(request + " l2 add:7"), "k", true);
    }
    assertThat(ends()).containsExactly("committed 2", "committed 2", "abandoned 1");
  }

  @Test
  void aThreadThatFindsNothingToDoHasNotTried() {
    MemoryConnection worker = connect().as("c1 poll:3");
    worker.call("WATCH k, GET k, UNWATCH");
    attempt(worker, "k", true);
    assertThat(ends()).isEmpty();
    assertThat(proxy.events).contains(Count.FIRST_TRY_COMMIT);
  }

  @Test
  void aLeaksVictimLosesInItsOwnTraceAndRetriesElsewhere() {
    for (String watch : List.of("WATCH k, ", "")) {
      proxy.events.clear();
      MemoryConnection pooled = connect();
      pooled.as("t1 c1 l1 cart:42").call("WATCH cart");
      proxy.redis.write("cart");
      assertThat(pooled.as("t2 c2 l2 buy:4").call(watch + "MULTI, SET cart 1, EXEC")).endsWith(NIL);
      connect().as("t2 c2 l9 buy:4").call(watch + "MULTI, SET cart 1, EXEC");
      assertThat(ends()).containsExactly("committed 2");
      assertThat(proxy.reported(Conflict.class))
          .map(nil -> nil.attempt().loop().traceparent())
          .containsExactly(Notes.trace(2));
    }
  }

  @Test
  void aRetryThatIsRescuedFromALeakIsStillARetry() {
    MemoryConnection pooled = connect();
    attempt(pooled.as("t1 c1 l1 cart:42"), "cart", true);
    attempt(connect().as("t3 c3 l1 buy:4"), "k", false);
    pooled.as("t2 c2 l2 cart:42").call("WATCH cart");
    proxy.redis.write("cart");
    attempt(pooled.as("t3 c3 l3 buy:4"), "k", true);
    assertThat(ends()).containsExactly("committed 1", "committed 2");
  }

  private MemoryConnection connect() {
    return proxy.connect().withAgent();
  }

  private void attempt(MemoryConnection client, String key, boolean wins) {
    client.call("WATCH " + key + ", GET " + key);
    if (!wins) {
      proxy.redis.write(key);
    }
    assertThat(client.transaction("SET " + key + " 1")).isEqualTo(wins ? COMMITTED : NIL);
  }

  private void pass(int millis) {
    proxy.pass(Duration.ofMillis(millis));
  }

  private List<String> ends() {
    pass(15_000);
    return proxy.reported(LoopEnd.class).stream()
        .map(end -> end.result().name().toLowerCase(Locale.ROOT) + " " + end.attempts())
        .toList();
  }
}
