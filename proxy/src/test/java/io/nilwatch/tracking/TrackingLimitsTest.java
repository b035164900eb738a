package io.nilwatch.tracking;

import static io.nilwatch.Rig.call;
import static io.nilwatch.Rig.run;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.Rig;
import io.nilwatch.attribution.Records;
import io.nilwatch.kit.RawClient;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What attribution leaves on a real server, and what its reads show up as there. */
class TrackingLimitsTest {
  @RegisterExtension final Rig rig = new Rig().unmonitored();
  private final Records records = new Records(rig);
  private RawClient outsider;
  private RawClient client;

  private void start(String... flags) {
    outsider = rig.start(flags).direct();
    client = rig.connect();
    records.awaitTracker(outsider, client);
  }

  private long stat(String name) {
    return Long.parseLong(
        outsider.text("INFO", "stats").replaceAll("(?s).*\n" + name + ":(\\d+).*", "$1"));
  }

  private long entries() {
    // The verdict on a nil waits for the tracker, which has then run all that came before.
    records.loseTo(outsider, client, "warm");
    return stat("tracking_total_items");
  }

  private static String keys(String prefix, int from, int count) {
    return IntStream.range(from, from + count).mapToObj(id -> prefix + id).collect(joining(" "));
  }

  private void watchOnly(String prefix, int count) {
    for (int from = 0; from < count; from += 50) {
      run(client, "WATCH " + keys(prefix, from, 50), "UNWATCH");
    }
  }

  /** As earlier processes and other sidecars leave them. */
  private void leaveEntries(String prefix, int count) {
    rig.direct("HELLO 3", "CLIENT TRACKING ON", "MGET " + keys(prefix, 0, count)).close();
  }

  @Test
  void aPatternThatIsOnlyWatchedBesideAConflictingOneKeepsToItsShare() {
    start();
    for (int from = 0; from < 3000; from += 50) {
      assertThat(records.loseTo(outsider, client, keys("price:", from, 50) + " stock").key())
          .isEqualTo("stock");
    }
    assertThat(entries()).isEqualTo(TrackingNeed.CALM.entriesPerPattern);
  }

  @Test
  void aNewConnectionsEntriesForTheSameKeysCountAgain() {
    start();
    for (int reconnects = 0; reconnects < 2; reconnects++) {
      watchOnly("price:", 500);
      assertThat(entries()).isEqualTo(reconnects == 0 ? 500 : 800);
      String tracker =
          call(outsider, "CLIENT LIST")
              .replaceAll("(?s).*\nid=(\\d+) [^\n]*name=nilwatch-tracker.*", "$1");
      if (reconnects == 0) {
        run(outsider, "CLIENT KILL ID " + tracker);
        records.awaitTracker(outsider, client);
      }
    }
  }

  @Test
  void aWriteFreesItsEntryAndAFlushFreesAll() {
    start();
    watchOnly("lock:", 1000);
    run(outsider, "SET lock:7 1");
    assertThat(entries()).isEqualTo(799);
    run(client, "WATCH lock:5000 lock:5001", "UNWATCH");
    assertThat(entries()).isEqualTo(800);
    run(outsider, "FLUSHALL");
    assertThat(entries()).isZero();
    watchOnly("lock:", 100);
    assertThat(entries()).isEqualTo(100);
  }

  @Test
  void aLongKeyCountsAsSeveral() {
    start();
    watchOnly("word:".repeat(80), 300);
    assertThat(entries()).isEqualTo(200);
  }

  @Test
  void whatOthersLeftStopsCalmKeysAndAConflictingPatternStillGetsItsKey() {
    leaveEntries("old:", 10_000);
    start();
    watchOnly("price:", 500);
    assertThat(entries()).isEqualTo(10_000);
    assertThat(records.loseTo(outsider, client, "price:1 stock:1").key()).isNull();
    assertThat(records.loseTo(outsider, client, "price:2 stock:2").key()).isEqualTo("stock:2");
    assertThat(records.loseTo(outsider, client, "price:3 stock:3").key()).isEqualTo("stock:3");
    assertThat(entries()).isEqualTo(10_001);
  }

  @Test
  void aSmallServerGetsASmallLimitWhichOnlyTheOperatorRaises() {
    rig.direct("CONFIG SET maxmemory 20000000");
    leaveEntries("old:", 1_000);
    start();
    for (int i = 0; i < 2; i++) {
      assertThat(records.loseTo(outsider, client, "a b").key()).isNull();
    }
    assertThat(entries()).isEqualTo(1_000);
    rig.awaitLogged("limit of 1000 entries");

    rig.stopProxy();
    start("--max-tracking-entries", "10000");
    assertThat(records.loseTo(outsider, client, "a b").key()).isEqualTo("b");
  }

  @Test
  void entriesThatOthersAddAreNoticedBeforeLong() {
    start();
    leaveEntries("old:", 10_000);
    for (int from = 0; from < 800; from += 50) {
      run(client, "WATCH " + keys("price:", from, 50), "UNWATCH");
      entries();
    }
    assertThat(entries()).isEqualTo(10_000 + TrackingTable.GROWTH_PER_READING + 50);
  }

  @Test
  void absentKeysRaiseNoMissAndACommitNoHit() {
    start();
    run(outsider, "SET here 1", "CONFIG RESETSTAT");
    for (String keys : List.of("lock", "lock absent")) {
      run(client, "WATCH " + keys);
      run(outsider, "SET lock 1", "DEL lock");
      assertThat(records.abort(client).verdict()).startsWith("lock removed");
    }
    run(client, "WATCH lock", "MULTI", "EXEC", "WATCH here absent", "MULTI", "EXEC");
    records.loseTo(outsider, client, "here");
    assertThat(stat("keyspace_misses")).isZero();
    assertThat(stat("keyspace_hits")).as("the PTTL after the last nil").isOne();
  }
}
