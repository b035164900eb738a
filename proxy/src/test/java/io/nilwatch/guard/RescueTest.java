package io.nilwatch.guard;

import static io.nilwatch.Rig.COMMITTED;
import static io.nilwatch.Rig.NIL;
import static io.nilwatch.engine.MemoryProxy.RELEASE_AFTER;
import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.Rig;
import io.nilwatch.engine.MemoryConnection;
import io.nilwatch.engine.MemoryProxy;
import io.nilwatch.event.Healing;
import io.nilwatch.kit.RawClient;
import io.nilwatch.note.Notes;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A watch that an agent shows to be left behind, and the guards that look like one. */
class RescueTest {
  @RegisterExtension final MemoryProxy proxy = new MemoryProxy();
  @RegisterExtension final Rig rig = new Rig();

  /** Steps are a note, a colon and commands; or {@code ~} for a pause; or a rival's commands. */
  private String play(String program) {
    MemoryConnection rival = proxy.connect();
    rival.call("PING");
    proxy.connect().withAgent().as("l1 t9 add:1<web:2").call("WATCH p, MULTI, SET p 1, EXEC");
    MemoryConnection client = proxy.connect().withAgent();
    String last = "";
    for (String step : program.split("; ")) {
      String[] parts = step.replace("LEAK", "l1 t1 add:1<web:2").split(": ");
      if (step.equals("~")) {
        proxy.pass(RELEASE_AFTER.multipliedBy(2));
      } else if (parts.length == 1) {
        rival.call(step);
      } else {
        for (String command : parts[1].split(", ")) {
          last = client.as(parts[0].replace("none", "")).call(command);
        }
      }
    }
    return last;
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          LEAK: WATCH a; SET a 1; l2 t2: MULTI, SET b 1, EXEC
          LEAK: WATCH a; SET a 1; ~; l2 t2: MULTI, SET b 1, EXEC
          LEAK: WATCH a; ~; SET a 1; l2 t2: MULTI, SET b 1, EXEC
          LEAK: WATCH a; l2 t2: MULTI, SET b 1; SET a 1; l2 t2: EXEC
          LEAK: WATCH a; SET a 1; l2 t2 pay:3: WATCH b, MULTI, SET b 1, EXEC
          LEAK: WATCH a; l2 t2 add:1<web:2: WATCH b; SET a 1; l2 t2: MULTI, SET b 1, EXEC
          LEAK: WATCH a; l2 t2 add:1<web:2: WATCH c; SET a 1; SET c 1; l3 t3: MULTI, SET b 1, EXEC
          LEAK: WATCH a; SET a 1; l2 t2 pay:3: WATCH a, MULTI, SET b 1, EXEC
          """)
  void theBorrowerCommitsAndTheLeaksLineIsShown(String program) {
    assertThat(play(program)).isEqualTo(COMMITTED);
    assertThat(proxy.events)
        .filteredOn(Healing.class::isInstance)
        .singleElement()
        .satisfies(it -> assertThat(((Healing) it).rescuedFrom().innermost().line()).isEqualTo(1));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          the same request borrows again   | LEAK: WATCH a; SET a 1; l2 t1: MULTI, SET b 1, EXEC
          one lease spans two traces       | LEAK: WATCH a; SET a 1; l1 t2: MULTI, SET b 1, EXEC
          the borrower has no trace        | LEAK: WATCH a; SET a 1; l2: MULTI, SET b 1, EXEC
          the borrower has no lease        | LEAK: WATCH a; SET a 1; t2: MULTI, SET b 1, EXEC
          the watch has no trace           | l1 add:1<web:2: WATCH a; SET a 1; l2 t2: MULTI, SET b 1, EXEC
          the watch has no lease           | t1 add:1<web:2: WATCH a; SET a 1; l2 t2: MULTI, SET b 1, EXEC
          the line never reached EXEC      | l1 t1 lock:5: WATCH a; SET a 1; l2 t2: MULTI, SET b 1, EXEC
          nor did it from this caller      | l1 t1 add:1<job:7: WATCH a; SET a 1; l2 t2: MULTI, SET b 1, EXEC
          it reached EXEC in a later lease | l1 t1 lock:5: WATCH a; l2 t1: MULTI, SET b 1, EXEC; l3 t3 lock:5: WATCH a; SET a 1; l4 t4: MULTI, SET b 1, EXEC
          it reached only DISCARD          | l1 t1 lock:5: WATCH a, MULTI, DISCARD, WATCH a; SET a 1; l2 t2: MULTI, SET b 1, EXEC
          the transaction names the key    | LEAK: WATCH a c; SET a 1; l2 t2: MULTI, SET b 1, GET c, EXEC
          and has watched it afresh        | LEAK: WATCH a; SET a 1; l2 t2 pay:3: WATCH a, MULTI, SET a 2, EXEC
          a script may name it             | LEAK: WATCH a; SET a 1; l2 t2: MULTI, EVAL script 0, EXEC
          an empty transaction tests it    | LEAK: WATCH a; SET a 1; l2 t2: MULTI, PING, EXEC
          the borrower's own lock          | LEAK: WATCH a; l2 t2 add:1<web:2: WATCH c; SET c 1; l2 t2: MULTI, SET b 1, EXEC
          the same lock as the leak's      | LEAK: WATCH a; l2 t2 add:1<web:2: WATCH a; SET a 1; l2 t2: MULTI, SET b 1, EXEC
          its own lock changes late        | LEAK: WATCH a; l2 t2 pay:3: WATCH c, MULTI, SET b 1; SET c 1; l2 t2: EXEC
          a lock that has no note          | LEAK: WATCH a; none: WATCH a; SET a 1; l2 t2: MULTI, SET b 1, EXEC
          a guard that a leak joins        | l1 t2 lock:5: WATCH a; l2 t1 add:1<web:2: WATCH a; SET a 1; l3 t2: MULTI, SET b 1, EXEC
          the same on two keys             | l1 t2 lock:5: WATCH a; l2 t1 add:1<web:2: WATCH c; SET a 1; l3 t2: MULTI, SET b 1, EXEC
          its owner returns after another  | LEAK: WATCH a; l2 t2 add:1<web:2: WATCH c; SET a 1; l3 t1: MULTI, SET b 1, EXEC
          a slow owner                     | LEAK: WATCH a; ~; SET a 1; LEAK: MULTI, SET b 1, EXEC
          """)
  void aGuardStays(String name, String program) {
    assertThat(play(program)).isEqualTo(NIL);
  }

  @ParameterizedTest
  @CsvSource({"GET b, 3", "WATCH b, 9"})
  void aRescueCostsTheRoundTripsThatTheDocsSay(String first, int more) {
    play("LEAK: WATCH a; l2 t2: %s, MULTI, SET b 1, EXEC".formatted(first));
    assertThat(proxy.roundTrips)
        .filteredOn(trip -> !trip.matches("client: (PING|WATCH a|WATCH p.*)"))
        .hasSize(4 + more);
  }

  @Test
  void correctCodeWaitsForNothing() {
    play("LEAK: WATCH a, MULTI, SET a 1, EXEC");
    MemoryConnection client = proxy.connect().withAgent();
    proxy.roundTrips.clear();
    client.as("l1 t1 add:1<web:2").call("WATCH a, MULTI, SET b 1, EXEC");
    client.as("l2 t2 add:1<web:2").call("WATCH a, MULTI, SET b 1, EXEC");
    assertThat(proxy.roundTrips).hasSize(2);
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 0})
  void onARealServerItNeedsNoFlagAndReportingTurnsItOff(int rescued) {
    rig.start(rescued == 1 ? new String[0] : new String[] {"--report", "lingering-watch"});
    RawClient client = Notes.probe(rig.connect());
    Notes.call(client, "l1 t1 add:1", "WATCH cart:1", "MULTI", "SET cart:1 1", "EXEC");
    Notes.call(client, "l2 t2 add:1", "WATCH cart:1");
    Rig.run(rig.direct(), "SET cart:1 2");
    assertThat(Notes.call(client, "l3 t3", "MULTI", "SET order:1 paid", "EXEC"))
        .isEqualTo(rescued == 1 ? COMMITTED : NIL);
    assertThat(rig.count("windows_rescued_total")).isEqualTo(rescued);
  }
}
