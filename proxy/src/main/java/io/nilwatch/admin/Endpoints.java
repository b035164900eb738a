package io.nilwatch.admin;

import static io.netty.handler.codec.http.HttpResponseStatus.FORBIDDEN;
import static io.netty.handler.codec.http.HttpResponseStatus.OK;
import static io.netty.handler.codec.http.HttpResponseStatus.SERVICE_UNAVAILABLE;
import static java.util.concurrent.CompletableFuture.completedFuture;

import com.google.gson.JsonObject;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import io.nilwatch.admin.SharedAnswers.Answer;
import io.nilwatch.telemetry.Json;
import io.nilwatch.telemetry.Summary;
import io.nilwatch.telemetry.TelemetryStore;
import io.nilwatch.telemetry.Verdict;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What each path answers. */
final class Endpoints {
  private static final List<String> OF_CONFLICTS =
      Stream.concat(ConflictFilter.PARAMETERS.stream(), Stream.of("before", "limit", "scope"))
          .toList();

  private static final String DEFAULT_RANGE = "5m";
  private static final int MAX_CONNECTIONS_LISTED = 1000;
  private static final String NO_FLEET =
      "this proxy is in no fleet; give every sidecar the same --fleet-secret";
  private static final String PROMETHEUS = "text/plain; version=0.0.4; charset=utf-8";
  private static final String OPEN_METRICS =
      "application/openmetrics-text; version=1.0.0; charset=utf-8";

  /** It may throw {@link BadQuery}. */
  @FunctionalInterface
  interface Endpoint {
    CompletableFuture<Response> answer(Query query, HttpHeaders headers);
  }

  private final TelemetryStore store;
  private final ProxyStatus proxy;
  private final Executor adminLoop;
  private final @Nullable FleetAnswers fleet;

  Endpoints(TelemetryStore store, ProxyStatus proxy, Executor adminLoop) {
    this.store = store;
    this.proxy = proxy;
    this.adminLoop = adminLoop;
    ProxyStatus.Peers peers = proxy.fleet();
    fleet =
        peers == null
            ? null
            : new FleetAnswers(peers, new LocalViews(store), adminLoop, System::nanoTime);
  }

  Map<String, Endpoint> probes() {
    return Map.of(
        "/metrics",
        this::metrics,
        "/healthz",
        always(Response.text(OK, "ok")),
        "/readyz",
        (query, headers) -> readiness());
  }

  /**
   * @param loopback metrics name keys too, so they get the API's check unless scrapers elsewhere,
   *     which use names of their own, can reach the address
   */
  Map<String, Endpoint> admin(Hosts hosts, boolean loopback) {
    Map<String, Endpoint> paths = new HashMap<>();
    Page.byPath().forEach((path, file) -> paths.put(path, always(file)));
    paths.put("/api/conflicts", list(OF_CONFLICTS, this::conflicts));
    paths.put("/api/findings", list(List.of("limit", "scope"), this::findings));
    paths.put("/api/connections", list(List.of("limit", "scope"), this::connections));
    paths.put("/api/summary", list(List.of("range", "since", "scope"), this::summary));
    paths.put("/api/turns", list(List.of("scope"), this::turns));
    paths.put("/api/status", json(this::status));
    paths.put("/api/fleet", json(query -> members()));
    paths.replaceAll((path, endpoint) -> onlyFor(hosts, endpoint));
    paths.putAll(probes());
    if (loopback) {
      paths.put("/metrics", onlyFor(hosts, this::metrics));
    }
    return Map.copyOf(paths);
  }

  private CompletableFuture<?> conflicts(Query query) {
    Cursor before = Cursor.of(query);
    if (query.isForFleet()) {
      Query filters = query.without("scope", "limit", "before");
      return named("conflicts", fleet().conflicts(filters, before, query.limit()));
    }
    return completedFuture(
        new LocalViews(store)
            .matching(query)
            .filter(record -> before == null || before.wasMadeAfter(record))
            .limit(query.limit())
            .toList());
  }

  private CompletableFuture<?> findings(Query query) {
    return query.isForFleet()
        ? named("findings", fleet().findings(query.limit()))
        : completedFuture(store.findings(query.limit()));
  }

  private CompletableFuture<?> summary(Query query) {
    Query asked = query.without("scope");
    Query range = asked.isEmpty() ? asked.with("range", DEFAULT_RANGE) : asked;
    boolean afresh = range.range().since() != null;
    return query.isForFleet()
        ? named(
            "summary",
            fleet()
                .summary(range)
                .thenApply(all -> new Answer<>(all.fleet(), withVerdict(all.body(), afresh))))
        : completedFuture(withVerdict(store.summary(range.range()), afresh));
  }

  private static JsonObject withVerdict(Summary summary, boolean afresh) {
    JsonObject json = Json.GSON.toJsonTree(summary).getAsJsonObject();
    json.add("verdict", Json.GSON.toJsonTree(Verdict.of(summary, afresh)));
    return json;
  }

  private CompletableFuture<?> turns(Query query) {
    return query.isForFleet() ? named("turns", fleet().turns()) : completedFuture(store.turns());
  }

  /** The relay's thread only copies; escaping and JSON are done off it. */
  private CompletableFuture<?> connections(Query query) {
    refuseFleet(query);
    return proxy
        .connections()
        .apply(Math.min(query.limit(), MAX_CONNECTIONS_LISTED))
        .thenApplyAsync(store::describe, adminLoop);
  }

  private CompletableFuture<?> status(Query query) {
    refuseFleet(query);
    return proxy.status(store.name(), store.fleetAheadMillis(), adminLoop);
  }

  private CompletableFuture<?> members() {
    return fleet == null
        ? completedFuture(FleetRecord.alone(store.name(), proxy.version()))
        : fleet.members();
  }

  private CompletableFuture<Response> metrics(Query query, HttpHeaders headers) {
    String accepted = headers.get(HttpHeaderNames.ACCEPT, "");
    String type = accepted.contains("application/openmetrics-text") ? OPEN_METRICS : PROMETHEUS;
    return completedFuture(new Response(OK, type, store.scrape(type)));
  }

  private CompletableFuture<Response> readiness() {
    return proxy
        .serverReachable()
        .get()
        .thenApply(
            reachable ->
                reachable
                    ? Response.text(OK, "ready")
                    : Response.text(SERVICE_UNAVAILABLE, "Redis does not answer"));
  }

  private FleetAnswers fleet() {
    if (fleet == null) {
      throw new BadQuery(NO_FLEET);
    }
    return fleet;
  }

  private static void refuseFleet(Query query) {
    if (query.isForFleet()) {
      throw new BadQuery(
          "scope=fleet is only for /api/conflicts, /api/findings, /api/summary and /api/turns");
    }
  }

  private static <T> CompletableFuture<?> named(String name, CompletableFuture<Answer<T>> answer) {
    return answer.thenApply(
        given -> new TreeMap<>(Map.of("fleet", given.fleet(), name, given.body())));
  }

  /** Any other parameter is refused: if it were ignored, the whole would pass for the part. */
  private static Endpoint list(
      List<String> parameters, Function<Query, CompletableFuture<?>> body) {
    return json(query -> body.apply(query.allowing(parameters)));
  }

  private static Endpoint json(Function<Query, CompletableFuture<?>> body) {
    return (query, headers) ->
        body.apply(query)
            .thenApply(
                value -> new Response(OK, "application/json", Json.GSON.toJson(value) + "\n"));
  }

  private static Endpoint always(Response response) {
    return (query, headers) -> completedFuture(response);
  }

  private static Endpoint onlyFor(Hosts hosts, Endpoint endpoint) {
    return (query, headers) ->
        hosts.allow(headers.get(HttpHeaderNames.HOST))
            ? endpoint.answer(query, headers)
            : completedFuture(
                Response.text(
                    FORBIDDEN,
                    "unknown Host: use localhost or an IP address, or allow it with --admin-host"));
  }
}
