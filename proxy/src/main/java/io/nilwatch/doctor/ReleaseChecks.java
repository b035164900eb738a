package io.nilwatch.doctor;

import io.nilwatch.command.Key;
import io.nilwatch.doctor.Feature.Status;
import io.nilwatch.guard.GuardPolicy;
import io.nilwatch.resp.Batch;
import io.nilwatch.session.Credentials;
import io.nilwatch.tracking.AttributionNeeds;
import io.nilwatch.upstream.ProbeProof;
import io.nilwatch.upstream.ServerFingerprint;
import io.nilwatch.upstream.ServerFingerprint.Proof;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Whether a lingering watch can be released on one server, and what follows from that. */
record ReleaseChecks(Connection side, Key key, Batch select) {
  private static final String RELEASE = "release";
  private static final String SERVER = " proving the server";
  private static final String PROBE = " proving the probe";
  private static final String STAY = "Lingering watches stay put.";

  List<Feature> run(GuardPolicy policy, Feature headroom) {
    Trial watch = side.ask("WATCH", key.latin1());
    Trial clientInfo = side.ask("CLIENT", "INFO");
    Feature sameServer = sameServer();
    Feature commands = commands(watch);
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
  private Feature commands(Trial watch) {
    Batch batch = new Batch().addAll(select).add("UNWATCH").add("EXEC").add("DISCARD");
    List<Trial> trials = new ArrayList<>(List.of(watch));
    trials.addAll(side.askOnAnother(batch.add("MULTI")));
    return Feature.needing(" commands", "", trials);
  }

  private Feature sameServer() {
    try (Connection client = side.endpoint().connect()) {
      if (side.endpoint()
          .await(
              () ->
                  ServerFingerprint.of(client.own())
                      .thenCombine(
                          ServerFingerprint.of(side.own()), ServerFingerprint::isSameProcessAs))) {
        return Feature.works(SERVER);
      }
    }
    Trial info = side.ask(Proof.RUN_ID.question(side.server())).get(0);
    Trial order = side.ask(Proof.COMMAND_ORDER.question(side.server())).get(0);
    if (info.reply().text().contains("run_id:")) {
      return Feature.beyondAcl(
          SERVER, "", "Two connections reached different servers; give --upstream only one.");
    }
    return firstDenied(
        SERVER,
        "Neither INFO's run_id nor the order of COMMAND identifies the server process.",
        isRedis6() ? List.of(info, order) : List.of(order, info));
  }

  private Feature probe(Trial watch, Trial clientInfo, boolean mayTransact) {
    Trial statistics = side.ask("INFO", "commandstats");
    if (mayTransact && !watch.reply().isError()) {
      if (side.endpoint().await(() -> ProbeProof.holds(side.own(), key))) {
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

  private static String whyUntried(Trial watch) {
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
    return side.server().version().startsWith("6.");
  }

  /** Any one of the commands would do. */
  private static Feature firstDenied(String name, String otherwise, List<Trial> ways) {
    return ways.stream()
        .filter(Trial::isDenied)
        .findFirst()
        .map(denied -> Feature.needsRights(name, "", List.of(denied.right())))
        .orElseGet(() -> Feature.beyondAcl(name, "", otherwise));
  }

  private Feature reset(Feature release) {
    String name = "release with reset";
    String loss = "Watches are released with UNWATCH.";
    Credentials login = side.endpoint().login();
    if (side.endpoint().logsInByCertificate()) {
      return Feature.beyondAcl(name, loss, "RESET could undo a login by certificate.");
    }
    Batch batch = Batch.of("RESET");
    if (!login.equals(Credentials.NONE)) {
      batch.add("AUTH", login.user(), login.password());
    }
    Feature reset = Feature.needing(name, loss, side.askOnAnother(batch.add("HELLO", "2")));
    return reset.fails() ? reset : release.enabling(name);
  }
}
