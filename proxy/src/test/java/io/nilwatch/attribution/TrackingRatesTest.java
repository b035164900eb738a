package io.nilwatch.attribution;

import static io.nilwatch.Rig.NIL;
import static io.nilwatch.Rig.OK;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.nilwatch.engine.MemoryConnection;
import io.nilwatch.engine.MemoryProxy;
import io.nilwatch.event.Cause;
import io.nilwatch.event.Certainty;
import io.nilwatch.event.Conflict;
import io.nilwatch.resp.Batch;
import io.nilwatch.resp.Reply;
import io.nilwatch.tracking.TrackerAccess;
import io.nilwatch.tracking.TrackingNeeds;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What attribution asks of the server at rates that only a manual clock makes exact. */
class TrackingRatesTest {
  @RegisterExtension final MemoryProxy proxy = new MemoryProxy();
  private final List<String> asked = new ArrayList<>();
  private final MemoryConnection client;
  private CompletableFuture<Boolean> answering = CompletableFuture.completedFuture(true);

  /** Says that every key exists, and never reports a change. */
  private final class QuietLine implements TrackerAccess.Line {
    @Override
    public CompletableFuture<List<Reply>> send(Batch batch) {
      List<Reply> replies = new ArrayList<>();
      for (ByteBuf in = Unpooled.wrappedBuffer(batch.toBytes()); in.isReadable(); ) {
        String command = Reply.decode(in).item(0).text();
        asked.add(command);
        replies.add(
            command.equals("TYPE")
                ? new Reply('+', "string", List.of())
                : new Reply(':', command.equals("PTTL") ? "-1" : "1", List.of()));
      }
      return answering.thenApply(now -> replies);
    }

    @Override
    public boolean isCongested() {
      return false;
    }

    @Override
    public boolean isOpen() {
      return true;
    }

    @Override
    public long id() {
      return 1;
    }

    @Override
    public Reply hello() {
      return Reply.NIL;
    }

    @Override
    public CompletableFuture<Reply> ask(
        String right, Supplier<CompletableFuture<List<Reply>>> send) {
      return send.get().thenApply(replies -> replies.get(replies.size() - 1));
    }

    @Override
    public void onPush(Consumer<Reply> listener) {}

    @Override
    public void onClose(Runnable listener) {}

    @Override
    public void close() {}
  }

  TrackingRatesTest() {
    proxy.line = new QuietLine();
    proxy.bytesForWatches = 64 << 20;
    client = proxy.connect();
  }

  private int keysTrackedIn(int windows, String keys) {
    asked.clear();
    for (int i = 0; i < windows; i++) {
      client.call("WATCH " + keys + ", UNWATCH");
    }
    return Collections.frequency(asked, "MEMORY");
  }

  @Test
  void redisIsNotAskedAboutBusyKeysUntilANilHasNoWriterThatWasSeen() {
    MemoryConnection rival = proxy.connect();
    for (int nil = 0; nil < 4; nil++) {
      asked.clear();
      client.call("WATCH a b c");
      // Not over before the EXEC is sent, so it proves nothing by itself.
      rival.send("SET b 1");
      client.send("MULTI, SET a 1, EXEC");
      proxy.redis.write("b");
      proxy.pass(Duration.ofMillis(20));
      assertThat(client.toClient.take()).endsWith(NIL);
      assertThat(asked.isEmpty()).as("after nil %d", nil).isEqualTo(nil >= 2);
    }
    assertThat(proxy.events)
        .filteredOn(Conflict.class::isInstance)
        .hasSize(4)
        .allMatch(it -> ((Conflict) it).key().latin1().equals("b"));

    client.call("WATCH a b c");
    proxy.redis.write("c");
    assertThat(client.transaction("SET a 1")).isEqualTo(NIL);
    proxy.pass(Duration.ofMillis(20));
    assertThat(keysTrackedIn(1, "a b c")).isEqualTo(3);
  }

  @Test
  void aNilWithNoWriterAmongManyThatHadOneIsHeldAgainstItsWindowsForASecondOnly() {
    MemoryConnection rival = proxy.connect();
    for (int nil = 0; nil < 600; nil++) {
      client.call("WATCH cart:1 stock:1");
      rival.call("SET stock:1 1");
      client.transaction("SET cart:1 1");
    }
    for (String keys : List.of("cart:1 stock:1", "seat:1 show:1")) {
      client.call("WATCH " + keys);
      proxy.redis.write(keys.split(" ")[1]);
      assertThat(client.transaction("SET z 1")).isEqualTo(NIL);
    }
    proxy.pass(Duration.ofMillis(100));
    assertThat(keysTrackedIn(1000, "cart:2 stock:2")).isEqualTo(2000);

    proxy.pass(Duration.ofSeconds(2));
    assertThat(keysTrackedIn(1000, "cart:2 stock:2")).isEqualTo(TrackingNeeds.CALM_KEYS_AT_ONCE);
    assertThat(keysTrackedIn(1000, "seat:2 show:2")).isEqualTo(2000);
  }

  @Test
  void calmWindowsAreTrackedUpToARateAndConflictingOnesAlways() {
    String calm = "a b c d e f g h i j";
    assertThat(keysTrackedIn(500, calm)).isEqualTo(TrackingNeeds.CALM_KEYS_AT_ONCE);
    client.call("WATCH cart:1 stock:1");
    proxy.redis.write("stock:1");
    assertThat(client.transaction("SET cart:1 1")).isEqualTo(NIL);
    proxy.pass(Duration.ofSeconds(1));

    assertThat(keysTrackedIn(500, "cart:2 stock:2")).isEqualTo(1000);
    assertThat(keysTrackedIn(500, calm)).isEqualTo(TrackingNeeds.CALM_KEYS_PER_SECOND);
    assertThat(keysTrackedIn(500, "cart:2 stock:2")).isEqualTo(1000);

    proxy.pass(Duration.ofMinutes(11));
    keysTrackedIn(500, calm);
    assertThat(keysTrackedIn(500, "cart:2 stock:2")).isZero();
  }

  @Test
  void aTrackerThatCannotBeOpenedIsTriedTwiceASecondHoweverLoginsAlternate() {
    proxy.line = null;
    proxy.answeredByHand = true;
    int earlier = proxy.linesWanted;
    for (int i = 0; i < 100; i++) {
      client.exchange("AUTH user" + i % 2 + " token" + i, OK);
    }
    assertThat(proxy.linesWanted - earlier).isEqualTo(2);
  }

  @Test
  void aKeyThatAnotherClientWritesWhileItIsReadIsNotBlamedOnAnOutsider() {
    MemoryConnection other = proxy.connect();
    for (boolean overtaken : List.of(false, true)) {
      client.call("WATCH k");
      proxy.redis.write("k");
      answering = overtaken ? new CompletableFuture<>() : answering;
      assertThat(client.transaction("SET z 1")).isEqualTo(NIL);
      other.call("SET k 1");
      answering.complete(true);
      proxy.pass(Duration.ofSeconds(1));
    }
    assertThat(proxy.reported(Conflict.class))
        .extracting(Conflict::cause)
        .containsExactly(Cause.EXTERNAL_WRITE, Cause.UNKNOWN);
  }

  @Test
  void pastARateTheNilsOfOneKeyShareARead() {
    proxy.answeredByHand = true;
    int nils = PendingVerdicts.READS_AT_ONCE + 100;
    for (int i = 0; i < nils; i++) {
      client.exchange("WATCH k" + i % 2, OK);
      client.exchange("MULTI", OK);
      client.exchange("EXEC", NIL);
      proxy.serve();
    }
    proxy.pass(Duration.ofMinutes(1));

    assertThat(Collections.frequency(asked, "PTTL")).isEqualTo(PendingVerdicts.READS_AT_ONCE + 2);
    assertThat(proxy.reported(Conflict.class))
        .hasSize(nils)
        .allMatch(found -> found.key() != null && found.certainty() == Certainty.CONFIRMED);
  }
}
