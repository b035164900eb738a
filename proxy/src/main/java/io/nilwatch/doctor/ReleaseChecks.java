package io.nilwatch.doctor;

import io.nilwatch.attribution.AttributionNeeds;
import io.nilwatch.command.Key;
import io.nilwatch.doctor.Feature.Status;
import io.nilwatch.guard.GuardPolicy;
import io.nilwatch.resp.Batch;
import io.nilwatch.session.Credentials;
import io.nilwatch.session.ServerInfo;
import io.nilwatch.upstream.ReleaseTrial;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Whether a lingering watch can be released on one server, and what follows from that. */
final class ReleaseChecks {
  private static final String RELEASE = "release";
  private static final String SERVER = " proving the server";
  private static final String PROBE = " proving the probe";
  private static final String STAY = "Lingering watches stay put.";

  private final Connection side;
  private final Endpoint endpoint;
  private final ServerInfo server;
  private final Key key;

  ReleaseChecks(Connection side, ServerInfo server, Key key) {
    this.side = side;
    this.endpoint = side.endpoint();
    this.server = server;
    this.key = key;
  }

  List<Feature> run(GuardPolicy policy, Feature headroom, Batch select) {
    Answer watch = Answer.to(side, "WATCH", key.latin1());
    Answer clientInfo = Answer.to(side, "CLIENT", "INFO");
    Connection client = endpoint.connect();
    client.logIn();
    Feature sameServer = sameServer(client);
    Feature commands = commands(client, watch, select);
    client.close();
    Feature probe = probe(watch, clientInfo, !commands.fails());
    Feature release = together(List.of(commands, sameServer, probe));
    if (headroom.fails() && !release.fails()) {
      release = Feature.of(RELEASE, Status.NO, STAY + " The server is short of connections.");
    }
    boolean releasing = policy.lingering() == GuardPolicy.Lingering.RELEASE;
    List<Feature> features = new ArrayList<>();
    features.add(release.onlyWith("--enforce lingering-watch", releasing));
    if (releasing) {
      features.addAll(List.of(commands, sameServer, probe));
      features.add(
          Feature.needing(
              " freeing connections",
              "A doomed window keeps its side connection.",
              List.of(clientInfo)));
    }
    boolean healing = !policy.heal().isEmpty() || !policy.healAtOnce().isEmpty();
    boolean resetting = releasing && policy.releaseWith() == GuardPolicy.ReleaseWith.RESET;
    features.add(release.enabling("healing").onlyWith("--heal", healing));
    features.add(reset(release).onlyWith("--release-with reset", resetting));
    return features;
  }

  private static Feature together(List<Feature> parts) {
    List<Feature> failed = parts.stream().filter(Feature::fails).toList();
    if (failed.isEmpty()) {
      boolean proven = parts.stream().allMatch(part -> part.status() == Status.YES);
      return Feature.of(RELEASE, proven ? Status.YES : Status.LIKELY, "");
    }
    boolean aclHelps = failed.stream().noneMatch(part -> part.rights().isEmpty());
    Stream<String> rights = failed.stream().flatMap(part -> part.rights().stream()).distinct();
    return new Feature(RELEASE, Status.NO, STAY, aclHelps ? rights.toList() : List.of());
  }

  /** Each is tried outside a transaction, so that one refusal does not hide another. */
  private Feature commands(Connection client, Answer watch, Batch select) {
    Batch batch = new Batch().addAll(select).add("UNWATCH").add("EXEC").add("DISCARD");
    List<Answer> answers = new ArrayList<>(List.of(watch));
    answers.addAll(Answer.toEach(client, batch.add("MULTI")));
    return Feature.needing(" commands", "", answers);
  }

  private Feature sameServer(Connection client) {
    if (endpoint.await(() -> ReleaseTrial.provesServer(client.own(), side.own(), server))) {
      return Feature.works(SERVER);
    }
    Answer info = Answer.to(side, "INFO", "server");
    Answer order = Answer.toEach(side, ReleaseTrial.askCommandOrder(server)).get(0);
    if (info.reply().text().contains("run_id:")) {
      return Feature.beyondAcl(
          SERVER, "", "Two connections reached different servers; give --upstream only one.");
    }
    return firstDenied(
        SERVER,
        "Neither INFO's run_id nor the order of COMMAND identifies the server process.",
        isRedis6() ? List.of(info, order) : List.of(order, info));
  }

  private Feature probe(Answer watch, Answer clientInfo, boolean mayTransact) {
    Answer statistics = Answer.to(side, "INFO", "commandstats");
    if (mayTransact && !watch.reply().isError()) {
      Credentials user = endpoint.login();
      if (endpoint.await(() -> ReleaseTrial.provesProbe(side.own(), user, key, endpoint))) {
        return Feature.works(PROBE);
      }
    } else if ((clientInfo.isAllowed() && !isRedis6())
        || AttributionNeeds.countsSwaps(statistics.reply())) {
      return Feature.of(PROBE, Status.LIKELY, whyUntried(watch));
    }
    return firstDenied(
        PROBE,
        "Nothing shows that an empty transaction gets to the server that has the watch. Behind a"
            + " sharding proxy it may not.",
        isRedis6() ? List.of(statistics) : List.of(clientInfo, statistics));
  }

  private static String whyUntried(Answer watch) {
    if (watch.deniesArgument()) {
      return "The proof needs a key that this user may watch. Give the start of one, as in"
          + " --key-prefix app:";
    }
    return watch.isRedirected()
        ? "The proof needs a key that this node serves."
        : "The proof needs the commands above.";
  }

  /** Before 7.0 a watch shows only in {@code INFO}, which then serves for both proofs. */
  private boolean isRedis6() {
    return server.version().startsWith("6.");
  }

  /** Any one of the commands would do. */
  private static Feature firstDenied(String name, String otherwise, List<Answer> ways) {
    return ways.stream()
        .filter(Answer::isDenied)
        .findFirst()
        .map(denied -> Feature.needsRights(name, "", List.of(denied.right())))
        .orElseGet(() -> Feature.beyondAcl(name, "", otherwise));
  }

  private Feature reset(Feature release) {
    String name = "release with reset";
    String loss = "Watches are released with UNWATCH.";
    Credentials login = endpoint.login();
    if (login.equals(Credentials.NONE) && endpoint.dialer().showsCertificate()) {
      return Feature.beyondAcl(name, loss, "RESET could undo a login by certificate.");
    }
    Batch batch = Batch.of("RESET");
    if (!login.equals(Credentials.NONE)) {
      batch.add("AUTH", login.user(), login.password());
    }
    Connection rehearsal = endpoint.connect();
    rehearsal.logIn();
    Feature reset = Feature.needing(name, loss, Answer.toEach(rehearsal, batch.add("HELLO", "2")));
    rehearsal.close();
    return reset.fails() ? reset : release.enabling(name);
  }
}
