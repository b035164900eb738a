package io.nilwatch.fleet;

import io.nilwatch.session.Credentials;
import io.nilwatch.session.ServerInfo;
import java.net.SocketAddress;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/**
 * The logins that the fleet's connection may try. A client's goes only to the server that the
 * client gave it to, or to that one's master or cluster: a Sentinel and its masters can belong to
 * different people.
 */
final class FleetLogins {
  private static final int MAX_OFFERS = 16;
  private static final int MAX_TRIED = 4;

  /** Each try with a refused login lands in the server's {@code ACL LOG}. */
  private static final int NEW_PER_MINUTE = 8;

  /** A client has logged in so, at this address. */
  record Offer(Credentials login, SocketAddress server) {}

  private Credentials own;

  /** The server may not know a new password yet. */
  private Credentials formerOwn = Credentials.NONE;

  /** Oldest first. */
  private final Set<Offer> offers = new LinkedHashSet<>();

  /** The replicas on the way to the present server, and their masters. */
  private final Set<SocketAddress> replicated = new HashSet<>();

  private boolean ownIsNewest;
  private boolean clustered;
  private int newThisMinute;
  private long minuteFrom;

  FleetLogins(Credentials own) {
    this.own = own;
  }

  /** Returns whether it is worth a try before the next one is due. */
  boolean add(Offer offer, long now) {
    boolean known = offers.remove(offer);
    offers.add(offer);
    ownIsNewest &= known || !offer.login().user().equals(own.user());
    if (offers.size() > MAX_OFFERS) {
      offers.remove(offers.iterator().next());
    }
    if (newThisMinute == 0 || now - minuteFrom > TimeUnit.MINUTES.toNanos(1)) {
      minuteFrom = now;
      newThisMinute = 0;
    }
    return !known && ++newThisMinute <= NEW_PER_MINUTE;
  }

  void onOwnChanged(Credentials login) {
    formerOwn = own;
    own = login;
    ownIsNewest = true;
  }

  /** The newest login of the same user that may go to this server. */
  Credentials newestFor(Credentials current, SocketAddress server) {
    if (ownIsNewest && own.user().equals(current.user())) {
      return own;
    }
    return offeredAt(server)
        .filter(login -> login.user().equals(current.user()))
        .reduce(current, (older, newer) -> newer);
  }

  private Stream<Credentials> offeredAt(SocketAddress server) {
    return offers.stream()
        .filter(
            offer ->
                clustered
                    || offer.server().equals(server)
                    || replicated.containsAll(List.of(offer.server(), server)))
        .map(Offer::login);
  }

  void onGreeted(ServerInfo server) {
    clustered = server.cluster();
  }

  void onReplicaOf(SocketAddress master, SocketAddress replica) {
    replicated.addAll(List.of(master, replica));
  }

  void forgetReplicas() {
    replicated.clear();
  }

  /** Best first. The default user may be open to all and allowed little, so it goes last. */
  List<Credentials> at(SocketAddress server) {
    List<Credentials> logins = new ArrayList<>();
    offeredAt(server).forEach(login -> logins.add(0, login));
    logins.addAll(0, List.of(own, formerOwn));
    return Stream.concat(
            logins.stream()
                .filter(login -> !login.equals(Credentials.NONE))
                .distinct()
                .limit(MAX_TRIED + 1L),
            Stream.of(Credentials.NONE))
        .toList();
  }

  boolean areNone() {
    return offers.isEmpty() && own.equals(Credentials.NONE);
  }
}
