package io.nilwatch.rules;

import static io.nilwatch.command.Requests.bytes;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.nilwatch.engine.MemoryConnection;
import io.nilwatch.engine.MemoryProxy;
import io.nilwatch.event.CloseCause;
import io.nilwatch.kit.RawClient;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** What the rules may cost a connection. */
class RulesTest {
  @RegisterExtension final MemoryProxy proxy = new MemoryProxy();

  private void failAtTheFirstFinding() {
    proxy.onEvent =
        event -> {
          if (event instanceof Finding) {
            proxy.onEvent = later -> {};
            throw new IllegalStateException("a bug");
          }
        };
  }

  @Test
  void aFaultInARuleThatReportsCostsOnlyItsFinding() {
    failAtTheFirstFinding();
    MemoryConnection client = proxy.connect();
    client.exchange(
        "WATCH k, SET k 1, MULTI, WATCH k, DISCARD", "+OK|+OK|+OK|-ERR WATCH inside MULTI|+OK");
    proxy.settleFindings();
    assertThat(proxy.takeBugs()).hasSize(1);
    assertThat(client.engine.isClosed()).isFalse();
    assertThat(proxy.reported(Finding.class))
        .extracting(Finding::rule)
        .containsExactly(Rule.WATCH_INSIDE_MULTI);
  }

  @Test
  void aFaultInAnEnforcedRuleClosesTheConnection() {
    proxy.actions = Map.of(Rule.WRITE_IN_WINDOW, Action.ENFORCE);
    failAtTheFirstFinding();
    MemoryConnection client = proxy.connect();
    client.call("WATCH k");
    client.call("SET k 1");
    assertThat(proxy.takeBugs()).extracting(Throwable::getMessage).containsExactly("a bug");
    assertThat(proxy.reported(CloseCause.class)).containsExactly(CloseCause.INTERNAL_ERROR);
  }

  @Test
  void plainTrafficAllocatesNothing() {
    MemoryConnection client = proxy.connect();
    ByteBuf get = bytes(RawClient.encode("GET", "user:1234"));
    ByteBuf set = bytes(RawClient.encode("SET", "user:1234", "value"));
    ByteBuf ok = bytes("+OK\r\n");
    var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
    long allocated = 0;
    for (int round = 0; round < 2; round++) {
      long before = threads.getCurrentThreadAllocatedBytes();
      client.toClient.written.setLength(0);
      client.toServer.written.setLength(0);
      for (int i = 0; i < 40_000; i++) {
        client.engine.onClientBytes((i % 2 == 0 ? get : set).readerIndex(0), proxy.now());
        client.engine.onServerBytes(ok.readerIndex(0), proxy.now());
      }
      allocated = threads.getCurrentThreadAllocatedBytes() - before;
    }
    assertThat(client.toClient.written.length()).isEqualTo(40_000 * ok.writerIndex());
    assertThat(allocated).as("bytes for 40,000 commands").isLessThan(20_000);
  }

  @Test
  void everyRuleHasARowInTheManual() throws Exception {
    String manual = Files.readString(Path.of("../docs/rules.md"));
    for (Rule rule : Rule.values()) {
      assertThat(manual).contains("\n| `" + rule.id() + "` |");
    }
  }
}
