package io.nilwatch.micro;

import io.netty.buffer.ByteBuf;
import io.nilwatch.command.BuiltinCommands;
import io.nilwatch.command.Request;
import io.nilwatch.resp.ReplyScanner;
import io.nilwatch.resp.RequestScanner;
import io.nilwatch.session.Client;
import io.nilwatch.session.Outcome;
import io.nilwatch.session.ReplyMatcher;
import io.nilwatch.session.RequestPool;
import io.nilwatch.session.Session;
import io.nilwatch.session.SessionListener;
import io.nilwatch.session.Window;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;

/** Follows one CAS attempt from WATCH to its commit: both scanners and the state machine. */
@State(Scope.Thread)
public class Sessions {
  private record RoundTrip(ByteBuf commands, ByteBuf replies) {}

  @Param({"1", "4"})
  public int keys;

  private final RequestPool pool = new RequestPool();
  private final Session session = new Session(new Client(1, "bench", null, null), pool, r -> true);
  private final ReplyMatcher matcher = new ReplyMatcher(session, () -> false);
  private final RequestScanner requests = new RequestScanner();
  private final ReplyScanner replies = new ReplyScanner();
  private RoundTrip[] attempt = {};
  private Request request = pool.take();
  private long guardedCommits;

  @Setup
  public void encode() {
    List<String> names = IntStream.range(0, keys).mapToObj(i -> "counter:{7}:" + i).toList();
    String all = String.join(" ", names);
    List<String> transaction = new ArrayList<>(List.of("MULTI"));
    names.forEach(name -> transaction.add("SET " + name + " 42"));
    transaction.add("EXEC");
    String ok = "+OK\r\n";
    attempt =
        new RoundTrip[] {
          roundTrip(List.of("WATCH " + all), ok),
          keys == 1
              ? roundTrip(List.of("GET " + all), Wire.bulk("41"))
              : roundTrip(List.of("MGET " + all), Wire.array(Collections.nCopies(keys, "41"))),
          roundTrip(
              transaction, ok + "+QUEUED\r\n".repeat(keys) + "*" + keys + "\r\n" + ok.repeat(keys))
        };
    session.addListener(
        new SessionListener() {
          @Override
          public void onTransactionEnded(
              Outcome outcome, @Nullable Window guilty, long sentAt, long now) {
            if (outcome == Outcome.COMMITTED && !session.watches().isEmpty()) {
              guardedCommits++;
            }
          }
        });
    if (cas() != 1 || cas() != 2 || !session.backlog().isEmpty()) {
      throw new IllegalStateException("The session did not follow the attempts");
    }
  }

  @Benchmark
  public long cas() {
    for (RoundTrip roundTrip : attempt) {
      send(roundTrip.commands());
      receive(roundTrip.replies());
    }
    return guardedCommits;
  }

  private void send(ByteBuf in) {
    for (int at = 0; at < in.writerIndex(); at = requests.position()) {
      request.prepare(BuiltinCommands.TABLE, session.isInterestedInReads());
      requests.scan(in, at, request);
      request.complete();
      if (matcher.onSent(request, 0)) {
        request = pool.take();
      }
    }
  }

  private void receive(ByteBuf in) {
    for (int at = 0; ; at = replies.position()) {
      switch (replies.scan(in, at)) {
        case START -> matcher.onStart(replies.header(), 0);
        case ELEMENT -> matcher.onElement(replies.header(), 0);
        case END -> matcher.onEnd(0);
        case INCOMPLETE, MALFORMED -> {
          return;
        }
      }
    }
  }

  private static RoundTrip roundTrip(List<String> commands, String replies) {
    return new RoundTrip(Wire.commands(commands), Wire.bytes(replies));
  }
}
