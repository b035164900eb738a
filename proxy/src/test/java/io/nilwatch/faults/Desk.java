package io.nilwatch.faults;

import io.netty.buffer.ByteBuf;
import io.nilwatch.attribution.Attribution;
import io.nilwatch.attribution.Conflict;
import io.nilwatch.attribution.ServerAccess;
import io.nilwatch.attribution.TransactionEvents;
import io.nilwatch.command.BuiltinCommands;
import io.nilwatch.command.Request;
import io.nilwatch.command.Requests;
import io.nilwatch.resp.Canonical;
import io.nilwatch.resp.Reply;
import io.nilwatch.resp.ReplyScanner;
import io.nilwatch.resp.RequestScanner;
import io.nilwatch.session.Client;
import io.nilwatch.session.Credentials;
import io.nilwatch.session.ReplyMatcher;
import io.nilwatch.session.RequestPool;
import io.nilwatch.session.Session;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * Sessions and their attribution, fed by hand, with no server and a clock that moves when told to.
 */
public final class Desk implements ServerAccess {
  public final List<Throwable> bugs = new ArrayList<>();
  public final List<Conflict> conflicts = new ArrayList<>();

  /** How often attribution has tried to reach the server. */
  public int linesWanted;

  private final Queue<Runnable> timers = new ArrayDeque<>();
  private final RequestPool pool;
  private final Attribution attribution;
  private long now;
  private long connections;

  /** {@code onEvent} gets the name of each call to {@link TransactionEvents}. */
  public Desk(long bytesForWatches, Consumer<String> onEvent) {
    pool = new RequestPool(bytesForWatches);
    Object events =
        Proxy.newProxyInstance(
            getClass().getClassLoader(),
            new Class<?>[] {TransactionEvents.class},
            (self, method, arguments) -> {
              onEvent.accept(method.getName());
              if (arguments != null && arguments[0] instanceof Conflict conflict) {
                conflicts.add(conflict);
              }
              return null;
            });
    attribution = new Attribution(this, (TransactionEvents) events, true);
  }

  public Connection connect() {
    return new Connection();
  }

  public long bytesSpent() {
    return pool.watchBudget().used();
  }

  public void tick() {
    now++;
  }

  public void letTimePass() {
    while (!timers.isEmpty()) {
      now += Duration.ofMinutes(1).toNanos();
      timers.remove().run();
    }
  }

  /** One client's. */
  public final class Connection {
    final Session session =
        new Session(
            new Client(++connections, "peer", null, null), pool, attribution::namesWatchedKey);
    private final ReplyMatcher matcher = new ReplyMatcher(session, () -> false);

    private Connection() {
      attribution.follow(session, null);
    }

    public void send(String command) {
      Request request = pool.take();
      request.prepare(BuiltinCommands.TABLE, session.isInterestedInReads());
      new RequestScanner().scan(Requests.bytes(command), 0, request);
      request.complete();
      if (!matcher.onSent(request, now)) {
        pool.giveBack(request);
      }
    }

    /** One whole reply. */
    public void receive(String reply) {
      ByteBuf in = Requests.bytes(reply + " ".repeat(Long.BYTES)).writerIndex(reply.length());
      if (matcher.isNextUnremarkable() && Canonical.endOfScalar(in, 0) >= 0) {
        matcher.onUnremarkableReply(now);
        return;
      }
      ReplyScanner scanner = new ReplyScanner();
      while (matcher.isFollowing()) {
        switch (scanner.scan(in, scanner.position())) {
          case START -> matcher.onStart(scanner.header(), now);
          case ELEMENT -> matcher.onElement(scanner.header(), now);
          case END -> matcher.onEnd(now);
          default -> {
            return;
          }
        }
      }
    }

    public void close() {
      session.close(now);
    }
  }

  @Override
  public CompletableFuture<Line> open(Credentials as, Consumer<Reply> onPush, Runnable onClose) {
    linesWanted++;
    return CompletableFuture.completedFuture(null);
  }

  @Override
  public String server() {
    return "redis:6379";
  }

  @Override
  public void warn(String message) {}

  @Override
  public void fail(Throwable bug) {
    bugs.add(bug);
  }

  @Override
  public long now() {
    return now;
  }

  @Override
  public void afterTurn(Runnable task) {
    schedule(task, 0);
  }

  @Override
  public void schedule(Runnable task, long delayNanos) {
    timers.add(task);
  }
}
