package io.nilwatch.fleet;

import static java.util.concurrent.CompletableFuture.failedFuture;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.nilwatch.event.OperatorLog;
import io.nilwatch.fleet.Problem.Kind;
import io.nilwatch.resp.Batch;
import io.nilwatch.resp.Reply;
import io.nilwatch.session.ServerInfo;
import io.nilwatch.topology.Address;
import io.nilwatch.transport.Dialer;
import io.nilwatch.transport.Loop;
import io.nilwatch.transport.Network;
import io.nilwatch.upstream.ErrorReply;
import io.nilwatch.upstream.Logins;
import io.nilwatch.upstream.OwnConnection;
import io.nilwatch.upstream.Purpose;
import io.nilwatch.upstream.User;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Finds the master that carries the fleet's channels, and subscribes there. It follows a cluster's
 * redirections, and a Sentinel or a replica to its master. A replica accepts messages too, but
 * members on other servers would not count them, or get them in the same order.
 */
public final class ChannelSearch {
  private static final int MAX_HOPS = 4;
  private static final int MAX_STAND_INS = 8;
  private static final int MAX_USERS_TRIED = 8;
  private static final int MAX_SERVERS = 64;
  private static final Pattern MASTER = Pattern.compile("master_host:(\\S+)\\s+master_port:(\\d+)");

  /** What a server calls its own machine. */
  private static final Pattern SAME_HOST = Pattern.compile("|localhost|127\\.0\\.0\\.1|::1");

  /** A server has named another. */
  private static final class SentOn extends RuntimeException {
    final SocketAddress address;

    /** A Sentinel and its masters can belong to different people. */
    final boolean withLogins;

    SentOn(SocketAddress address, boolean withLogins) {
      super(null, null, false, false);
      this.address = address;
      this.withLogins = withLogins;
    }
  }

  private final Network network;
  private final Loop loop;
  private final OperatorLog log;

  /** The configured servers, and those that the application's traffic has led to. */
  private final Deque<SocketAddress> entries = new ArrayDeque<>();

  /**
   * A client's login goes only to the server that the client gave it to, and to that one's master
   * or cluster.
   */
  private final Cache<SocketAddress, Logins> logins =
      Caffeine.newBuilder().maximumSize(MAX_SERVERS).executor(Runnable::run).build();

  private @Nullable Logins ofCluster;

  public ChannelSearch(Network network, Loop loop, OperatorLog log) {
    this.network = network;
    this.loop = loop;
    this.log = log;
    entries.add(network.upstream());
    entries.addAll(network.seeds());
  }

  /** A cluster node or Sentinel that can lead to the channels where the configured ones do not. */
  public void addStandIn(SocketAddress address) {
    if (entries.size() <= network.seeds().size() + MAX_STAND_INS && !entries.contains(address)) {
      entries.add(address);
    }
  }

  Logins loginsAt(SocketAddress address) {
    return ofCluster != null
        ? ofCluster
        : logins.get(address, first -> new Logins(dialerFor(address), loop, log));
  }

  void onOwnLoginChanged() {
    logins.asMap().values().forEach(Logins::onOwnLoginChanged);
  }

  private Dialer dialerFor(SocketAddress address) {
    Dialer dialer = new Dialer(address, network, loop, log);
    dialer.trust();
    return dialer;
  }

  /** Tries each entry, and first the one that worked last. Fails with the first {@link Problem}. */
  public CompletableFuture<OwnConnection> subscribe(List<String> channels) {
    return firstThatWorks(
        List.copyOf(entries),
        EnumSet.allOf(Kind.class),
        entry ->
            subscribeAt(entry, loginsAt(entry), channels, 0)
                .thenApply(
                    subscribed -> {
                      entries.remove(entry);
                      entries.addFirst(entry);
                      return subscribed;
                    }));
  }

  private CompletableFuture<OwnConnection> subscribeAt(
      SocketAddress address, Logins known, List<String> channels, int hops) {
    return firstThatWorks(
            known.bestFor(Purpose.FLEET, MAX_USERS_TRIED),
            EnumSet.of(Kind.OF_USER, Kind.NO_LOGIN),
            user -> subscribeAs(user, address, known, channels))
        .exceptionallyCompose(
            failure -> {
              if (!(failure.getCause() instanceof SentOn next)) {
                return failedFuture(failure);
              }
              if (hops == MAX_HOPS) {
                throw new Problem(Kind.PASSING, "it is sent on from server to server");
              }
              return subscribeAt(
                  next.address,
                  next.withLogins ? known : loginsAt(next.address),
                  channels,
                  hops + 1);
            });
  }

  /**
   * Goes on to the next option after these kinds of problem. If all fail so, it reports the first.
   */
  private static <T> CompletableFuture<OwnConnection> firstThatWorks(
      List<T> options, Set<Kind> spared, Function<T, CompletableFuture<OwnConnection>> attempt) {
    Predicate<Throwable> goesOn =
        failure -> failure.getCause() instanceof Problem problem && spared.contains(problem.kind);
    return attempt
        .apply(options.get(0))
        .exceptionallyCompose(
            first ->
                options.size() > 1 && goesOn.test(first)
                    ? firstThatWorks(options.subList(1, options.size()), spared, attempt)
                        .exceptionallyCompose(
                            later -> failedFuture(goesOn.test(later) ? first : later))
                    : failedFuture(first));
  }

  private CompletableFuture<OwnConnection> subscribeAs(
      User user, SocketAddress address, Logins known, List<String> channels) {
    Dialer dialer = dialerFor(address);
    return known
        .open(
            Purpose.FLEET,
            user,
            dialer::dialFollowingName,
            opened -> setUp(opened, dialer, known, channels))
        .exceptionally(
            failure -> {
              Reply error = ErrorReply.in(failure);
              if (error.isError("MOVED ") || error.isError("REDIRECT ")) {
                throw new SentOn(
                    named(error.text().substring(error.text().lastIndexOf(' ') + 1), dialer), true);
              }
              if (failure.getCause() instanceof Problem || failure.getCause() instanceof SentOn) {
                throw (RuntimeException) failure.getCause();
              }
              throw error.isError()
                  ? Problem.of(error, user)
                  : new Problem(Kind.PASSING, "it cannot reach Redis at " + dialer);
            });
  }

  private CompletableFuture<OwnConnection> setUp(
      OwnConnection opened, Dialer dialer, Logins known, List<String> channels) {
    ServerInfo server = ServerInfo.fromHello(opened.hello());
    ofCluster = server.cluster() ? known : null;
    if (server.sentinel()) {
      return opened
          .require(Batch.of("SENTINEL", "MASTERS"))
          .thenCompose(masters -> failedFuture(new SentOn(onlyMaster(masters.get(0)), false)));
    }
    if (opened.isOnReplica()) {
      return opened
          .ask("INFO", "replication")
          .thenCompose(
              info -> failedFuture(new SentOn(masterIn(info, dialer, opened.user()), true)));
    }
    Batch batch = Batch.of("TIME");
    channels.forEach(channel -> batch.add("SSUBSCRIBE", channel));
    // To a channel that nobody listens on, to try the right.
    return opened
        .require(batch.add("SPUBLISH", channels.get(0) + ":check", ""))
        .thenApply(replies -> opened);
  }

  private static SocketAddress masterIn(Reply info, Dialer replica, User user) {
    Matcher found = MASTER.matcher(info.text());
    if (!found.find()) {
      // The role needs no right, and is asked again soon: a promotion or a name may change it.
      throw new Problem(
          Kind.OF_USER,
          ("Redis at %s is a replica, and does not tell user '%s' its master; name that with"
                  + " --fleet-via, or grant +info")
              .formatted(replica, user.name()));
    }
    return named(found.group(1) + ":" + found.group(2), replica);
  }

  private static SocketAddress onlyMaster(Reply masters) {
    if (masters.items().size() > 1) {
      throw new Problem(
          Kind.LASTING,
          "its Sentinel names several masters; name a Redis for the fleet with --fleet-via");
    }
    Address master =
        Address.parse(
            masters.item(0).field("ip").text() + ":" + masters.item(0).field("port").text());
    if (master == null) {
      throw new Problem(Kind.PASSING, "its Sentinel names no master");
    }
    return InetSocketAddress.createUnresolved(master.host(), master.port());
  }

  private static SocketAddress named(String hostAndPort, Dialer asked) {
    Address to = Address.parse(hostAndPort);
    if (to == null) {
      throw new Problem(Kind.PASSING, "Redis redirects it to no address");
    }
    return InetSocketAddress.createUnresolved(
        SAME_HOST.matcher(to.host()).matches() ? asked.host() : to.host(), to.port());
  }
}
