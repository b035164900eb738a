package io.nilwatch.fleet;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.nilwatch.resp.Batch;
import io.nilwatch.resp.Reply;
import io.nilwatch.session.Credentials;
import io.nilwatch.session.OperatorLog;
import io.nilwatch.session.ServerInfo;
import io.nilwatch.topology.Address;
import io.nilwatch.transport.Dialer;
import io.nilwatch.transport.Listener;
import io.nilwatch.transport.Loop;
import io.nilwatch.transport.Network;
import io.nilwatch.transport.PasswordFile;
import io.nilwatch.upstream.OwnConnection;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a member subscribed. It follows a cluster's redirections to the node that has the channels'
 * slot, and a Sentinel to its master, and starts over whenever that fails.
 */
@SuppressWarnings("FutureReturnValueIgnored")
final class ChannelConnection implements Channels {
  static final String NOT_JOINED = "Not in the fleet: ";

  private static final String NAME = "nilwatch-fleet";
  private static final long FIRST_PAUSE = TimeUnit.MILLISECONDS.toNanos(100);
  private static final long LONGEST_PAUSE = TimeUnit.SECONDS.toNanos(2);

  /** A refusal lands in the server's {@code ACL LOG}. */
  private static final long AFTER_REFUSAL = TimeUnit.MINUTES.toNanos(1);

  /** Finds a dead connection, or one to a server that is no longer the master. */
  private static final long CHECK = TimeUnit.SECONDS.toNanos(10);

  private static final int MAX_HOPS = 3;
  private static final int MAX_LOGGED = 4;
  private static final int MAX_STAND_INS = 8;

  /** Why this member is not subscribed, as the log and the API say it. */
  private static final class Problem extends RuntimeException {
    final long pause;

    Problem(String text, long pause) {
      super(text, null, false, false);
      this.pause = pause;
    }
  }

  private final Network network;
  private final SharedClock clock;
  private final Loop loop;
  private final OperatorLog log;

  /** The configured servers, and then those that the application's traffic has led to. */
  private final Set<SocketAddress> entries = new LinkedHashSet<>();

  private final FleetLogins logins;
  private final LoginRenewal renewal;
  private final Set<String> logged = new HashSet<>();
  private @Nullable OwnConnection connection;
  private @Nullable Future<?> retry;
  private @Nullable String problem = "it is starting";
  private long pause = FIRST_PAUSE;
  private int tries;
  private boolean hasUntriedLogin;
  private List<String> channels = List.of();
  private @Nullable Listener listener;

  ChannelConnection(Network network, SharedClock clock, Loop loop, OperatorLog log) {
    this.network = network;
    this.clock = clock;
    this.loop = loop;
    this.log = log;
    logins = new FleetLogins(network.login());
    renewal = new LoginRenewal(logins, loop);
    PasswordFile file = network.passwordFile();
    if (file != null) {
      file.onChange(() -> loop.afterTurn(this::onOwnLoginChanged));
    }
    entries.add(network.upstream());
    entries.addAll(network.seeds());
  }

  /** Null while it is joined. */
  @Nullable String problem() {
    return problem;
  }

  /** A client has logged in so. A user who has not been tried yet is tried at once. */
  void offer(FleetLogins.Offer login) {
    if (logins.add(login, loop.now())) {
      tryNewLogin();
    }
  }

  private void onOwnLoginChanged() {
    logins.onOwnChanged(network.login());
    tryNewLogin();
  }

  private void tryNewLogin() {
    hasUntriedLogin = true;
    if (connection != null) {
      renewal.renew(connection);
    } else if (retry != null && retry.cancel(false)) {
      join();
    }
  }

  /**
   * A cluster node or Sentinel that can lead to the channels while the configured ones are down.
   */
  void offer(SocketAddress standIn) {
    if (entries.size() <= network.seeds().size() + MAX_STAND_INS) {
      entries.add(standIn);
    }
  }

  void start(List<String> names, Listener told) {
    channels = names;
    listener = told;
    join();
  }

  private void join() {
    hasUntriedLogin = false;
    retry = null;
    SocketAddress entry = List.copyOf(entries).get(tries++ % entries.size());
    joinAt(entry, 0, 0).whenComplete((joined, failure) -> onTried(joined, failure));
  }

  private CompletableFuture<OwnConnection> joinAt(SocketAddress address, int hops, int login) {
    List<Credentials> usable = logins.at(address);
    Credentials as = usable.get(Math.min(login, usable.size() - 1));
    return OwnConnection.open(new Dialer(address, network, loop, log))
        .thenCompose(
            opened ->
                opened
                    .send(OwnConnection.hello(3, as, NAME))
                    .thenCompose(hello -> greet(opened, hello.get(0), address, as))
                    .whenComplete(
                        (next, failure) -> closeUnlessKept(opened, next == null && failure == null))
                    .thenCompose(
                        next -> {
                          if (next == null) {
                            renewal.onJoined(as, address);
                            return CompletableFuture.completedFuture(opened);
                          }
                          if (hops == MAX_HOPS) {
                            throw new Problem("its channels' slot is on the move", 0);
                          }
                          return joinAt(next, hops + 1, 0);
                        }))
        .exceptionallyCompose(
            failure ->
                failure.getCause() instanceof Problem refused
                        && refused.pause == AFTER_REFUSAL
                        && login + 1 < usable.size()
                    ? joinAt(address, hops, login + 1)
                        .exceptionallyCompose(
                            later ->
                                CompletableFuture.failedFuture(
                                    isLoginNeeded(later) ? failure : later))
                    : CompletableFuture.failedFuture(failure));
  }

  private static boolean isLoginNeeded(Throwable failure) {
    return String.valueOf(failure.getMessage()).contains("needs a login");
  }

  private static void closeUnlessKept(OwnConnection opened, boolean kept) {
    if (!kept) {
      opened.close();
    }
  }

  /** Gives null once subscribed, or else the address to go to. */
  private CompletableFuture<@Nullable SocketAddress> greet(
      OwnConnection opened, Reply hello, SocketAddress address, Credentials as) {
    throwIfError(hello, as);
    ServerInfo server = ServerInfo.fromHello(hello);
    logins.onGreeted(server);
    if (server.sentinel()) {
      return opened
          .send(Batch.of("SENTINEL", "MASTERS"))
          .thenApply(all -> onlyMaster(all.get(0), as));
    }
    if (server.isTooOldForFleet()) {
      throw new Problem(
          "its Redis is older than 7.0; name a newer one with --fleet-via", AFTER_REFUSAL);
    }
    Batch batch = new Batch();
    channels.forEach(channel -> batch.add("SSUBSCRIBE", channel));
    // To a channel that nobody listens on: a replica takes subscribers, and redirects only this.
    batch.add("SPUBLISH", channels.get(0) + ":check", "");
    opened.onPush(push -> onPush(opened, push));
    return opened
        .send(batch)
        .thenCompose(
            replies -> {
              for (Reply reply : replies) {
                if (reply.isError("MOVED ") || reply.isError("REDIRECT ")) {
                  return CompletableFuture.completedFuture(redirection(reply, address));
                }
                throwIfError(reply, as);
              }
              clock.forget();
              return send(opened, new Batch())
                  .thenApply(
                      time -> {
                        throwIfError(time.get(0), as);
                        return null;
                      });
            });
  }

  private static void throwIfError(Reply reply, Credentials as) {
    if (reply.isError("WRONGPASS")) {
      throw new Problem(
          "it needs a login that works, and Redis refuses the password of user '%s'"
              .formatted(as.effectiveUser()),
          AFTER_REFUSAL);
    }
    if (reply.isError("NOAUTH")) {
      throw new Problem(
          "it needs a login, from --upstream, --fleet-via or a client", AFTER_REFUSAL);
    }
    if (reply.isError("NOPERM")) {
      throw new Problem(
          "Redis refuses user '%s'; grant it: +ssubscribe +spublish +time &nilwatch:*"
              .formatted(as.effectiveUser()),
          AFTER_REFUSAL);
    }
    if (reply.isError("ERR unknown command") || reply.isError("NOPROTO")) {
      throw new Problem(
          "its Redis has no RESP3 or sharded pub/sub; name another with --fleet-via",
          AFTER_REFUSAL);
    }
    if (reply.isError()) {
      throw new Problem("Redis answers " + reply.errorCode(), 0);
    }
  }

  private static SocketAddress onlyMaster(Reply masters, Credentials as) {
    throwIfError(masters, as);
    if (masters.items().size() > 1) {
      throw new Problem(
          "its Sentinel names several masters; name a Redis for the fleet with --fleet-via",
          AFTER_REFUSAL);
    }
    return masters.items().stream()
        .findFirst()
        .map(master -> Address.parse(master.field("ip").text() + ":" + master.field("port").text()))
        .map(master -> InetSocketAddress.createUnresolved(master.host(), master.port()))
        .orElseThrow(() -> new Problem("its Sentinel names no master", 0));
  }

  private static SocketAddress redirection(Reply error, SocketAddress asked) {
    Address to = Address.parse(error.text().substring(error.text().lastIndexOf(' ') + 1));
    if (to == null) {
      throw new Problem("Redis redirects it to no address", 0);
    }
    String sameHost = asked instanceof InetSocketAddress tcp ? tcp.getHostString() : "127.0.0.1";
    return InetSocketAddress.createUnresolved(
        to.host().isEmpty() ? sameHost : to.host(), to.port());
  }

  private void onTried(@Nullable OwnConnection joined, @Nullable Throwable failure) {
    if (joined != null) {
      connection = joined;
      pause = FIRST_PAUSE;
      tries--;
      problem = null;
      logged.clear();
      log.onInfo("Joined the fleet.");
      joined.onClose(() -> retryAfter(new Problem("it has lost its connection", 0)));
      checkLater(joined);
      Objects.requireNonNull(listener).onJoined();
      return;
    }
    Problem found =
        failure != null && failure.getCause() instanceof Problem known
            ? known
            : new Problem("it cannot reach its Redis", 0);
    // A login that came during this try gets its own try first.
    if (!hasUntriedLogin) {
      logOnce(found);
    }
    retryAfter(found);
  }

  private void logOnce(Problem found) {
    if (logged.size() < MAX_LOGGED && logged.add(String.valueOf(found.getMessage()))) {
      String line = NOT_JOINED + found.getMessage() + ".";
      // Until a client has logged in, that is to be expected.
      if (isLoginNeeded(found) && logins.areNone()) {
        log.onInfo(line);
      } else {
        log.onWarning(line);
      }
    }
  }

  /** After a random pause, since every member loses its connection at the same moment. */
  private void retryAfter(Problem found) {
    connection = null;
    problem = found.getMessage();
    if (!loop.thread().isShuttingDown()) {
      long delay = hasUntriedLogin ? pause : Math.max(found.pause, pause);
      retry = loop.schedule(this::join, ThreadLocalRandom.current().nextLong(delay / 2, delay));
      pause = Math.min(2 * pause, LONGEST_PAUSE);
    }
  }

  private void checkLater(OwnConnection joined) {
    loop.schedule(
        () -> {
          if (joined.isOpen()) {
            renewal.renew(joined);
            publish(channels.get(0) + ":check", new byte[0]);
            checkLater(joined);
          }
        },
        CHECK);
  }

  private void onPush(OwnConnection from, Reply push) {
    String kind = push.item(0).text();
    if (kind.equals("smessage") && from.equals(connection)) {
      Objects.requireNonNull(listener)
          .onMessage(push.item(1).text(), push.item(2).text().getBytes(ISO_8859_1));
    } else if (kind.equals("sunsubscribe")) {
      // The slot has moved.
      from.close();
    }
  }

  @Override
  public boolean isJoined() {
    return connection != null;
  }

  @Override
  public CompletableFuture<Integer> publish(String channel, byte[] message) {
    return publish(channel, message, this::send);
  }

  @Override
  public CompletableFuture<Integer> publishOnly(String channel, byte[] message) {
    return publish(channel, message, OwnConnection::send);
  }

  private CompletableFuture<Integer> publish(
      String channel,
      byte[] message,
      BiFunction<OwnConnection, Batch, CompletableFuture<List<Reply>>> sender) {
    OwnConnection joined = connection;
    if (joined == null || joined.isCongested()) {
      return CompletableFuture.completedFuture(-1);
    }
    return sender
        .apply(joined, Batch.of("SPUBLISH", channel, new String(message, ISO_8859_1)))
        .thenApply(
            replies -> {
              Reply count = replies.get(replies.size() - 1);
              if (Reply.anyError(replies) || count.type() != ':') {
                joined.close();
                return -1;
              }
              return (int) count.number();
            });
  }

  @Override
  public CompletableFuture<?> readClock() {
    return connection == null
        ? CompletableFuture.completedFuture(false)
        : send(connection, new Batch());
  }

  /** A {@code TIME} goes ahead of the commands, in the same packet. */
  private CompletableFuture<List<Reply>> send(OwnConnection on, Batch batch) {
    Batch timed = Batch.of("TIME").addAll(batch);
    long sentAt = loop.now();
    return on.send(timed)
        .thenApply(
            replies -> {
              long micros = replies.get(0).timeInMicros(-1);
              if (micros >= 0) {
                clock.onReading(sentAt, TimeUnit.MICROSECONDS.toNanos(micros), loop.now());
              }
              return replies;
            });
  }
}
