package io.nilwatch.fleet;

import static io.nilwatch.fleet.Problem.AFTER_REFUSAL;
import static io.nilwatch.fleet.Problem.throwIfError;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.nilwatch.resp.Batch;
import io.nilwatch.resp.Reply;
import io.nilwatch.session.BackOff;
import io.nilwatch.session.Credentials;
import io.nilwatch.session.OperatorLog;
import io.nilwatch.session.ServerInfo;
import io.nilwatch.topology.Address;
import io.nilwatch.transport.Dialer;
import io.nilwatch.transport.Listener;
import io.nilwatch.transport.Loop;
import io.nilwatch.transport.Network;
import io.nilwatch.transport.PasswordFile;
import io.nilwatch.transport.Transport;
import io.nilwatch.upstream.OwnConnection;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.time.Duration;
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
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a member subscribed on a master. It follows a cluster's redirections to the node that has
 * the channels' slot, and a Sentinel or a replica to its master, and starts over whenever that
 * fails. A replica accepts messages too, but no member on another server would count them or get
 * them in the same order.
 */
@SuppressWarnings("FutureReturnValueIgnored")
final class ChannelConnection implements Channels {
  static final String NOT_JOINED = "Not in the fleet: ";

  private static final String NAME = "nilwatch-fleet";
  private static final long FIRST_PAUSE = TimeUnit.MILLISECONDS.toNanos(100);
  private static final long LONGEST_PAUSE = TimeUnit.SECONDS.toNanos(2);

  /** Finds a dead connection, or one to a server that is no longer the master. */
  private static final long CHECK = TimeUnit.SECONDS.toNanos(10);

  /** A demotion leaves connections open, so a member that sends asks for the role this often. */
  private static final long ROLE_TRUSTED = TimeUnit.SECONDS.toNanos(1);

  private static final Pattern MASTER = Pattern.compile("master_host:(\\S+)\\s+master_port:(\\d+)");

  /** What a server calls its own machine. */
  private static final Pattern SAME_HOST = Pattern.compile("|localhost|127\\.0\\.0\\.1|::1");

  private static final int MAX_HOPS = 4;
  private static final int MAX_LOGGED = 4;
  private static final int MAX_STAND_INS = 8;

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
  private int failuresInARow;
  private long roleAskedAt;
  private final BackOff infoRefusals = new BackOff(Duration.ofMinutes(1), Duration.ofMinutes(5));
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
    infoRefusals.reset();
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
    logins.forgetReplicas();
    SocketAddress entry = List.copyOf(entries).get(tries++ % entries.size());
    joinAt(entry, 0, 0).whenComplete((joined, failure) -> onTried(joined, failure));
  }

  private CompletableFuture<OwnConnection> joinAt(SocketAddress address, int hops, int login) {
    List<Credentials> usable = logins.at(address);
    Credentials as = usable.get(Math.min(login, usable.size() - 1));
    return OwnConnection.open(new Dialer(address, network, loop, log))
        .exceptionally(
            unreachable -> {
              throw new Problem("it cannot reach Redis at " + Transport.text(address), 0);
            })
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
                            throw new Problem("it is sent on from server to server", 0);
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
    if (isReplica(hello)) {
      return masterOf(opened, address, as);
    }
    Batch batch = new Batch();
    channels.forEach(channel -> batch.add("SSUBSCRIBE", channel));
    // To a channel that nobody listens on, to try the right.
    batch.add("SPUBLISH", channels.get(0) + ":check", "");
    opened.onPush(push -> onPush(opened, push));
    return opened
        .send(batch)
        .thenCompose(
            replies -> {
              for (Reply reply : replies) {
                if (reply.isError("MOVED ") || reply.isError("REDIRECT ")) {
                  String to = reply.text().substring(reply.text().lastIndexOf(' ') + 1);
                  return CompletableFuture.completedFuture(named(to, address));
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

  private static boolean isReplica(Reply hello) {
    return hello.field("role").text().equals("replica");
  }

  /** The role needs no right and is asked again soon, since a promotion or a name may change it. */
  private CompletableFuture<@Nullable SocketAddress> masterOf(
      OwnConnection replica, SocketAddress address, Credentials as) {
    Problem untold =
        new Problem(
            ("Redis at %s is a replica, and does not tell user '%s' its master; name that with"
                    + " --fleet-via, or grant +info")
                .formatted(Transport.text(address), as.effectiveUser()),
            0);
    if (infoRefusals.isPausing(loop.now())) {
      throw untold;
    }
    return replica
        .send(Batch.of("INFO", "replication"))
        .<@Nullable SocketAddress>thenApply(
            info -> {
              Matcher found = MASTER.matcher(info.get(0).text());
              if (!found.find()) {
                if (info.get(0).isError("NOPERM")) {
                  infoRefusals.onFailure(loop.now());
                }
                throw untold;
              }
              SocketAddress master = named(found.group(1) + ":" + found.group(2), address);
              logins.onReplicaOf(master, address);
              return master;
            });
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

  private static SocketAddress named(String hostAndPort, SocketAddress asked) {
    Address to = Address.parse(hostAndPort);
    if (to == null) {
      throw new Problem("Redis redirects it to no address", 0);
    }
    String sameHost = asked instanceof InetSocketAddress tcp ? tcp.getHostString() : "127.0.0.1";
    return InetSocketAddress.createUnresolved(
        SAME_HOST.matcher(to.host()).matches() ? sameHost : to.host(), to.port());
  }

  private void onTried(@Nullable OwnConnection joined, @Nullable Throwable failure) {
    if (joined != null) {
      connection = joined;
      pause = FIRST_PAUSE;
      tries--;
      failuresInARow = 0;
      roleAskedAt = loop.now();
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
    // Every entry, and a login that came during this try, gets its own try first.
    if ((++failuresInARow >= entries.size() || found.pause == AFTER_REFUSAL) && !hasUntriedLogin) {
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
            leaveIfDemoted(joined);
            readClock();
            checkLater(joined);
          }
        },
        CHECK);
  }

  private void leaveIfDemoted(OwnConnection joined) {
    if (loop.now() - roleAskedAt >= ROLE_TRUSTED) {
      roleAskedAt = loop.now();
      joined
          .send(Batch.of("HELLO"))
          .thenAccept(
              hello -> {
                if (isReplica(hello.get(0)) || hello.get(0).isError("NOAUTH")) {
                  joined.close();
                }
              });
    }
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
    leaveIfDemoted(joined);
    return sender
        .apply(joined, Batch.of("SPUBLISH", channel, new String(message, ISO_8859_1)))
        .thenApply(
            replies -> {
              Reply count = replies.get(replies.size() - 1);
              if (Reply.anyError(replies) || count.type() != ':' || !joined.isOpen()) {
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
