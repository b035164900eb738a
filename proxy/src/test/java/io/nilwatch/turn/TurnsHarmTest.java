package io.nilwatch.turn;

import static io.nilwatch.turn.Racers.HELD;
import static io.nilwatch.turn.Racers.commit;
import static io.nilwatch.turn.Racers.heat;
import static io.nilwatch.turn.Racers.holding;
import static io.nilwatch.turn.Racers.takingTurns;
import static io.nilwatch.turn.Racers.waiting;
import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.engine.MemoryConnection;
import io.nilwatch.engine.MemoryProxy;
import io.nilwatch.event.Event;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntPredicate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Turns must not leave anybody worse off for long. */
class TurnsHarmTest {
  private static final String OK = "+OK\r\n";
  private static final int STEP = 10;
  private static final int WORK = 20;

  @RegisterExtension private final MemoryProxy proxy = takingTurns("hot*");
  private final List<Looper> loopers = new ArrayList<>();
  private int millis;
  private int timeOut = Integer.MAX_VALUE;
  private int timeOuts;
  private int attempts;
  private int nils;
  private IntPredicate onlyReads = attempt -> false;
  private boolean doOtherWork;

  /** Watches the hot key, works, ends its attempt and starts again. */
  private final class Looper {
    MemoryConnection connection = proxy.connect();
    boolean reader;
    int sentAt = -1;
    int answeredAt = -1;
    int longestWait;

    void act() {
      if (answeredAt >= 0 && millis - answeredAt >= WORK) {
        boolean reads = reader || onlyReads.test(++attempts);
        String reply = connection.call(reads ? "UNWATCH" : "MULTI, SET hot 1, EXEC");
        nils += reply.endsWith("*-1\r\n") ? 1 : 0;
        sentAt = -1;
        answeredAt = -1;
      } else if (sentAt >= 0 && answeredAt < 0 && millis - sentAt >= timeOut) {
        timeOuts++;
        connection.engine.onClientInputEnded();
        connection.engine.onClientClosed();
        connection = proxy.connect();
        sentAt = -1;
      }
      if (sentAt < 0) {
        if (doOtherWork) {
          connection.call("GET other");
        }
        connection.send("WATCH hot");
        sentAt = millis;
      }
    }

    void listen() {
      if (answeredAt < 0 && !connection.toClient.take().isEmpty()) {
        answeredAt = millis;
        longestWait = Math.max(longestWait, millis - sentAt);
      }
    }
  }

  private void start(int clients) {
    for (int i = 0; i < clients; i++) {
      loopers.add(new Looper());
    }
  }

  /** Returns the longest wait in that time. */
  private int run(int length) {
    loopers.forEach(looper -> looper.longestWait = 0);
    for (int end = millis + length; millis < end; millis += STEP) {
      loopers.forEach(Looper::act);
      proxy.serve();
      loopers.forEach(Looper::listen);
      pass(STEP);
    }
    return loopers.stream().mapToInt(looper -> looper.longestWait).max().orElseThrow();
  }

  private void pass(int length) {
    proxy.pass(Duration.ofMillis(length));
  }

  private int pauses() {
    return proxy.reported(Event.TurnsPaused.class).size();
  }

  @Test
  void clientsThatTimeOutDoSoOnceThoughTurnsAreTriedAgain() {
    timeOut = 130;
    start(10);
    run(300);
    int atFirst = timeOuts;
    assertThat(atFirst).isBetween(1, 3);
    assertThat(run(2000)).isLessThan(80);
    assertThat(pauses()).isEqualTo(2);
    assertThat(timeOuts).isEqualTo(atFirst);
    assertThat(proxy.reported(String.class)).singleElement().asString().contains("--turn-wait");
  }

  @Test
  void theLimitOnWaitsCreepsBackMoreSlowlyEachTimeThatClientsHangUp() {
    long second = Duration.ofSeconds(1).toNanos();
    WaitLimit limit = new WaitLimit(second);
    limit.onHangUp(second / 100, 0);
    assertThat(limit.get(0)).isEqualTo(second);
    limit.onHangUp(second / 2, 0);
    assertThat(limit.get(0)).isEqualTo(second / 4);
    assertThat(limit.get(30 * second)).isEqualTo(second / 2);
    limit.onHangUp(second / 2, 30 * second);
    assertThat(limit.get(150 * second)).isEqualTo(second / 2);
    assertThat(limit.get(900 * second)).isEqualTo(second);
  }

  @ParameterizedTest
  @CsvSource({"0, GET other", "0, SET other 1", "3, GET hot", "3, PING"})
  void aWatchGoesAheadWhenAnotherCallersCommandComesBehindIt(int after, String command) {
    heat(proxy, "hot");
    holding(proxy, "hot");
    MemoryConnection shared = waiting(proxy, "hot");
    pass(after);
    assertThat(shared.call(command)).startsWith(OK).isNotEqualTo(OK);
  }

  @ParameterizedTest
  @CsvSource({"WATCH hot, 1", "UNWATCH, 1", "WATCH other, 0", "GET hot, 0"})
  void aClientThatGivesUpWithoutHangingUpCutsTheWaitsToo(String command, int warnings) {
    heat(proxy, "hot");
    holding(proxy, "hot");
    MemoryConnection client = waiting(proxy, "hot");
    pass(24);
    assertThat(client.call(command)).startsWith(OK);
    assertThat(proxy.reported(String.class))
        .hasSize(warnings)
        .allMatch(warning -> warning.contains("waits are cut to 12 ms"));
  }

  @Test
  void aPipelineWaitsOnlyIfItIsAllOneAttempt() {
    heat(proxy, "hot");
    holding(proxy, "hot");
    assertThat(proxy.connect().call("WATCH hot, WATCH calm, GET hot, MULTI, SET other 1"))
        .isEqualTo(HELD);
    assertThat(proxy.connect().call("WATCH hot, GET hot, GET other")).startsWith(OK);
  }

  @Test
  void aConnectionThatOnlyReadsStopsWaitingAndTheOthersKeepTheirTurns() {
    start(7);
    Looper reader = loopers.get(6);
    reader.reader = true;
    run(1500);
    int before = nils;
    assertThat(run(500)).isGreaterThanOrEqualTo(100);
    assertThat(reader.longestWait).isZero();
    assertThat(nils).isEqualTo(before);
  }

  @Test
  void aConnectionThatWritesAgainWaitsAgain() {
    heat(proxy, "hot");
    MemoryConnection client = proxy.connect();
    client.call("WATCH hot, UNWATCH");
    client.call("WATCH hot, UNWATCH");
    holding(proxy, "hot");
    assertThat(client.call("WATCH hot")).isEqualTo(OK);
    commit(client, "hot");
    assertThat(client.call("WATCH hot")).isEqualTo(HELD);
  }

  @Test
  void readersThatShareAPoolPauseTurnsAndWaitLessAtTheNextTrial() {
    start(11);
    run(1000);
    onlyReads = attempt -> attempt % 4 == 0;
    int atFirst = run(1500);
    assertThat(pauses()).isEqualTo(1);
    assertThat(run(1000)).isLessThan(atFirst * 2 / 3);
    assertThat(pauses()).isEqualTo(2);
  }

  @Test
  void anAttemptThatNowAndThenFindsNothingToDoPausesNothing() {
    onlyReads = attempt -> attempt % 20 == 0;
    start(11);
    run(2000);
    assertThat(pauses()).isZero();
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void waitsAreShortWhileOtherWorkMayFindNoConnection(boolean oneIsFree) {
    doOtherWork = true;
    start(10);
    run(50);
    if (oneIsFree) {
      proxy.connect().call("GET other");
    }
    assertThat(run(1000) > 100 + STEP).isEqualTo(oneIsFree);
    assertThat(pauses()).isEqualTo(oneIsFree ? 0 : 1);
  }
}
