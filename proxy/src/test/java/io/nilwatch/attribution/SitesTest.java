package io.nilwatch.attribution;

import static io.nilwatch.Rig.NIL;
import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.engine.MemoryConnection;
import io.nilwatch.engine.MemoryProxy;
import io.nilwatch.event.Conflict;
import io.nilwatch.note.Notes;
import io.nilwatch.note.Site;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Which lines a conflict names. Line 0 stands for none. */
class SitesTest {
  @RegisterExtension final MemoryProxy proxy = new MemoryProxy();

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          t2 l1 a:1 WATCH z; t2 l1 a:2 MULTI; t2 l1 a:3 SET k 1; t2 EXEC | 3
          t2 l1 a:1 WATCH z; t2 l1 a:2 MULTI; t2 l1 SET k 1; t2 EXEC     | 2
          t2 l1 a:1 WATCH z; t2 l1 MULTI; t2 l1 SET k 1; t2 EXEC         | 1
          c2 a:1 WATCH z; c2 MULTI; c2 SET k 1; c2 EXEC                  | 1
          c2 a:1 WATCH z; c3 MULTI; c3 SET k 1; c3 EXEC                  | 0
          t2 l1 a:1 WATCH z; t2 l2 MULTI; t2 l2 SET k 1; t2 EXEC         | 0
          t2 l1 a:1 WATCH z; t3 l1 MULTI; t3 l1 SET k 1; t3 EXEC         | 0
          t2 a:1 WATCH z; t2 UNWATCH; t2 MULTI; t2 SET k 1; t2 EXEC      | 0
          t2 a:1 WATCH z; t2 a:2 MULTI; t2 EXEC; t2 SET k 1              | 0
          t2 a:1 WATCH z; t2 SET k 1                                     | 0
          """)
  void onlyAQueuedWriteBorrowsALineAndOnlyItsOwnTransactions(String writes, int line) {
    MemoryConnection loser = proxy.connect().withAgent();
    play(loser, "t1 buy:4 WATCH j; t1 buy:5 WATCH k");
    play(proxy.connect().withAgent(), writes);
    Conflict conflict = lose(loser.as("t1 buy:6"));
    assertThat(lineOf(conflict.site())).isEqualTo(5);
    assertThat(lineOf(conflict.writer().site())).isEqualTo(line);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          t1 c1 l1 a:1 WATCH k                       | t2 c1 l2 b:7 | 7 | 1
          t1 c1 l1 a:1 WATCH k                       | t2 c1 l2     | 0 | 1
          t1 c1 l1 a:1 WATCH k; t2 c2 l2 b:6 WATCH o | t2 c2 l2     | 6 | 1
          c1 l1 a:1 WATCH k                          | c1 l2 b:7    | 7 | 1
          t1 c1 l1 a:1 WATCH k                       | t1 c2 l2 b:7 | 1 | 0
          c1 l1 a:1 WATCH k                          | c2 l1 b:7    | 1 | 0
          c1 a:1 WATCH k                             | c1 b:7       | 1 | 0
          """)
  void aLeakAndItsVictimAreToldApart(String watches, String transaction, int loser, int leak) {
    MemoryConnection pooled = proxy.connect().withAgent();
    play(pooled, watches);
    play(proxy.connect().withAgent(), "t9 c:88 SET k 1");
    Conflict conflict = lose(pooled.as(transaction));
    assertThat(lineOf(conflict.site())).isEqualTo(loser);
    assertThat(lineOf(conflict.leakSite())).isEqualTo(leak);
    if (transaction.contains(" l")) {
      assertThat(conflict.advice()).as("two leases leave no doubt").isNull();
    } else {
      assertThat(lineOf(conflict.advice().site())).isEqualTo(1);
    }
    assertThat(conflict.writer().traceparent()).isEqualTo(Notes.trace(9));
  }

  @Test
  void aFloodOfSitesForgetsOldOnesButNoTraceAndNamesNoWrongLine() {
    WriteOrigins origins = new WriteOrigins();
    Site steady = Site.parse("Steady.java:1");
    int count = 3 * WriteOrigins.SITES;
    for (int i = 1; i <= count; i++) {
      origins.put(2 * i, Notes.trace(i), Site.parse("A.java:" + i));
      origins.put(2 * i + 1, null, steady);
    }
    for (int i = 1; i <= count; i++) {
      assertThat(origins.traceparent(2 * i)).isEqualTo(Notes.trace(i));
      assertThat(lineOf(origins.site(2 * i))).isIn(0, i);
    }
    assertThat(origins.site(2)).isNull();
    assertThat(lineOf(origins.site(2 * count))).isEqualTo(count);
    assertThat(origins.site(2 * count + 1)).isEqualTo(steady);
    assertThat(origins.traceparent(2 * count + 1)).isNull();
  }

  /** Each step is a note's words, and then a command. */
  private void play(MemoryConnection client, String steps) {
    for (String step : steps.split("; ", -1)) {
      String[] parts = step.split(" (?=[A-Z])", 2);
      client.as(parts[0]).call(parts[1]);
      proxy.pass(Duration.ofMillis(1));
    }
  }

  private Conflict lose(MemoryConnection client) {
    assertThat(client.transaction("SET o 1")).isEqualTo(NIL);
    proxy.pass(Duration.ofMillis(100));
    return proxy.reported(Conflict.class).get(0);
  }

  private static int lineOf(Site site) {
    return site == null ? 0 : site.innermost().line();
  }
}
