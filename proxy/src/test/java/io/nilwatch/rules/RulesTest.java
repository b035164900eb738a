package io.nilwatch.rules;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.nilwatch.command.BuiltinCommands;
import io.nilwatch.command.Key;
import io.nilwatch.command.KeyText;
import io.nilwatch.command.Request;
import io.nilwatch.guard.Link;
import io.nilwatch.kit.RawClient;
import io.nilwatch.resp.ReplyScanner;
import io.nilwatch.resp.RequestScanner;
import io.nilwatch.session.Client;
import io.nilwatch.session.ReplyMatcher;
import io.nilwatch.session.RequestPool;
import io.nilwatch.session.ServerInfo;
import io.nilwatch.session.Session;
import io.nilwatch.session.WatchIndex;
import java.lang.management.ManagementFactory;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** The facade, on a session that is fed by hand. */
class RulesTest implements RuleEvents {
  private final RequestPool pool = new RequestPool();
  private final Session session = new Session(new Client(1, "peer", null, null), pool, r -> false);
  private final ReplyMatcher matcher = new ReplyMatcher(session, () -> false);
  private final RequestScanner requests = new RequestScanner();
  private final ReplyScanner replies = new ReplyScanner();
  private final List<Rule> found = new ArrayList<>();
  private final List<Throwable> bugs = new ArrayList<>();
  private Request request = pool.take();
  private Rules rules;

  @Override
  public void onFinding(Finding finding) {
    if (finding.rule() == Rule.WRITE_IN_WINDOW) {
      throw new IllegalStateException("a bug");
    }
    found.add(finding.rule());
  }

  @Override
  public void onFindingWithdrawn(Rule rule, Key key) {}

  @Override
  public void onBug(Throwable cause) {
    bugs.add(cause);
  }

  private void attach(Map<Rule, Action> actions) {
    RulePolicy policy = new RulePolicy(actions, Duration.ofSeconds(1), 10, 50);
    SharedRuleState book = new SharedRuleState(policy, new KeyText(List.of(), List.of()), this);
    Class<?>[] type = {Link.class};
    Link idle = (Link) Proxy.newProxyInstance(getClass().getClassLoader(), type, (p, m, a) -> null);
    ServerInfo server = ServerInfo.UNKNOWN;
    rules = Rules.attach(book, session, idle, null, () -> server, new WatchIndex());
  }

  private static ByteBuf bytes(String text) {
    return Unpooled.wrappedBuffer(text.getBytes(ISO_8859_1));
  }

  private void exchange(String command, String reply) {
    exchange(bytes(RawClient.encode(command.split(" "))), bytes(reply + "\r\n"));
  }

  private void exchange(ByteBuf command, ByteBuf reply) {
    request.prepare(BuiltinCommands.TABLE, session.isInterestedInReads());
    requests.scan(command, 0, request);
    request.complete();
    rules.onSent(request, command, 0, command.writerIndex(), 0);
    request = matcher.onSent(request, 0) ? pool.take() : request;
    replies.scan(reply, 0);
    rules.onReply(matcher.requestFor(replies.header()), replies.header(), 0);
    matcher.onStart(replies.header(), 0);
    replies.scan(reply, replies.position());
  }

  @Test
  void aFaultSwitchesOffTheRuleThatReportsAndNoOther() {
    attach(Map.of());
    exchange("WATCH k", "+OK");
    exchange("SET k 1", "+OK");
    exchange("SET k 2", "+OK");
    exchange("MULTI", "+OK");
    exchange("WATCH k", "-ERR WATCH inside MULTI is not allowed");
    assertThat(bugs).hasSize(1);
    assertThat(found).containsExactly(Rule.WATCH_INSIDE_MULTI);
  }

  @Test
  void aFaultInAnEnforcedRuleIsLeftToCloseTheConnection() {
    attach(Map.of(Rule.WRITE_IN_WINDOW, Action.ENFORCE));
    exchange("WATCH k", "+OK");
    assertThatThrownBy(() -> exchange("SET k 1", "+OK")).hasMessage("a bug");
  }

  @Test
  void plainTrafficAllocatesNothing() {
    attach(Map.of());
    ByteBuf get = bytes(RawClient.encode("GET", "user:1234"));
    ByteBuf set = bytes(RawClient.encode("SET", "user:1234", "value"));
    ByteBuf ok = bytes("+OK\r\n");
    var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
    long allocated = 0;
    for (int round = 0; round < 2; round++) {
      long before = threads.getCurrentThreadAllocatedBytes();
      for (int i = 0; i < 20_000; i++) {
        exchange(get, ok);
        exchange(set, ok);
      }
      allocated = threads.getCurrentThreadAllocatedBytes() - before;
    }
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
