package io.nilwatch.doctor;

import io.nilwatch.command.Key;
import io.nilwatch.doctor.Feature.Status;
import io.nilwatch.guard.Urgency;
import io.nilwatch.resp.Batch;
import io.nilwatch.server.ProxySettings;
import io.nilwatch.upstream.Headroom;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;

/** Every check of one server that holds the application's data. */
record ServerChecks(ProxySettings settings, Connection connection, Key key) {
  private static final String CONNECTIONS = "connections";
  private static final int DATABASES = 16;

  /** A client's connection, its tracker and its side connection. */
  private static final int CONNECTIONS_FOR_A_RELEASE = 3;

  /**
   * Gives the features in the order of printing.
   *
   * @param fleet what is known of the fleet, which may be on another server
   */
  List<Feature> run(Feature fleet) {
    List<Feature> features = new ArrayList<>();
    Feature headroom = headroom();
    Batch select = selectDatabase();
    if (connection.own().isOnReplica() && connection.server().cluster()) {
      features.add(replicaReads());
    }
    if (connection.server().isTooOld()) {
      String reason = "The server is older than Redis 6.2.";
      features.add(Feature.beyondAcl("release", "Lingering watches stay put.", reason));
      features.add(Feature.beyondAcl("attribution", "No outsider's write is explained.", reason));
    } else {
      features.addAll(new ReleaseChecks(connection, key, select).run(settings.guards(), headroom));
      features.addAll(
          new AttributionChecks(connection, key, select).run(settings.upstream().attribution()));
    }
    features.add(moduleCommands());
    features.add(fleet.onlyWith("--fleet-secret-file", settings.fleet() != null));
    features.add(turns(fleet).onlyWith("--take-turns", !settings.turns().keys().isEmpty()));
    features.add(headroom);
    return features;
  }

  /**
   * Moves to the first database that the user may use, and gives what another connection must send
   * to follow. A client's own user can select whatever the client has selected.
   */
  private Batch selectDatabase() {
    if (!connection.ask("WATCH", key.latin1()).deniesDatabase()) {
      return settings.network().sidesUseCredentials() && !connection.server().cluster()
          ? Batch.of("SELECT", "0")
          : new Batch();
    }
    return IntStream.range(1, DATABASES)
        .mapToObj(number -> Batch.of("SELECT", Integer.toString(number)))
        .filter(select -> !connection.ask(select).get(0).reply().isError())
        .findFirst()
        .orElseThrow(
            () ->
                new CannotCheck(
                    "This user may select none of the databases 0 to %d. Grant +select and one of them, as in db=1."
                        .formatted(DATABASES - 1)));
  }

  /** A client that reads replicas has the right already, unless the proxy is another user. */
  private Feature replicaReads() {
    Feature reads =
        Feature.needing(
            "reading replicas",
            "Nothing is released or explained here.",
            List.of(connection.ask("READONLY")));
    return reads.fails() && !settings.network().sidesUseCredentials()
        ? Feature.of(reads.name(), Status.OFF, "This user may not send READONLY.")
        : reads;
  }

  private Feature moduleCommands() {
    String name = "module commands";
    String loss = "Only the keys of core commands are known.";
    Trial table = connection.ask("COMMAND");
    return table.isAllowed() && table.reply().items().isEmpty()
        ? Feature.beyondAcl(name, loss, "The server's COMMAND lists nothing.")
        : Feature.needing(name, loss, List.of(table));
  }

  private Feature turns(Feature fleet) {
    if (settings.fleet() == null) {
      return Feature.works("turns").saying("Among this proxy's clients, as there is no fleet.");
    }
    Feature turns = fleet.enabling("turns");
    return turns.fails() ? turns.saying("Only this proxy's clients take turns.") : turns;
  }

  private Feature headroom() {
    Trial info = connection.ask("INFO", "clients");
    Endpoint endpoint = connection.endpoint();
    Headroom clients = new Headroom(endpoint.loop, endpoint);
    if (!clients.onReading(info.reply())) {
      return Feature.of(
          CONNECTIONS,
          Status.UNKNOWN,
          info.isDenied() ? "Seeing maxclients needs +info." : "INFO does not give maxclients.");
    }

    int sides = settings.upstream().maxSideConnections();
    String fill = String.format(Locale.ROOT, "%,d of %,d in use.", clients.used(), clients.max());
    if (clients.fits(clients.used() + CONNECTIONS_FOR_A_RELEASE, Urgency.IN_BACKGROUND)) {
      return Feature.works(CONNECTIONS)
          .saying(fill + " Each proxy may add %d side connections.".formatted(sides));
    }
    return Feature.of(
        CONNECTIONS,
        Status.NO,
        "%s A release needs over half of them free. Raise the limit: CONFIG SET maxclients %d"
            .formatted(fill, 3 * (clients.used() + sides)));
  }
}
