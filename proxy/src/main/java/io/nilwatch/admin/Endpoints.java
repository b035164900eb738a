package io.nilwatch.admin;

import static io.netty.handler.codec.http.HttpResponseStatus.BAD_REQUEST;
import static io.netty.handler.codec.http.HttpResponseStatus.FORBIDDEN;
import static io.netty.handler.codec.http.HttpResponseStatus.OK;
import static io.netty.handler.codec.http.HttpResponseStatus.SERVICE_UNAVAILABLE;
import static java.util.concurrent.CompletableFuture.completedFuture;

import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpRequest;
import io.nilwatch.admin.SharedAnswer.Answer;
import io.nilwatch.telemetry.TelemetryStore;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What each path answers. */
final class Endpoints {
  private static final List<String> OF_CONFLICTS =
      Stream.concat(ConflictFilter.PARAMETERS.stream(), Stream.of("before", "limit", "scope"))
          .toList();

  /** Any other is refused: if it were ignored, the whole would pass for the part asked for. */
  private static final Map<String, List<String>> PARAMETERS =
      Map.of(
          "/api/conflicts", OF_CONFLICTS,
          "/api/findings", List.of("limit", "scope"),
          "/api/connections", List.of("limit", "scope"),
          "/api/summary", List.of("range", "since", "scope"),
          "/api/turns", List.of("scope"));

  private static final String DEFAULT_RANGE = "5m";
  private static final int MAX_CONNECTIONS_LISTED = 1000;
  private static final String NO_FLEET =
      "this proxy is in no fleet; give every sidecar the same --fleet-secret";
  private static final String PROMETHEUS = "text/plain; version=0.0.4; charset=utf-8";
  private static final String OPEN_METRICS =
      "application/openmetrics-text; version=1.0.0; charset=utf-8";

  @FunctionalInterface
  interface Endpoint {
    CompletableFuture<Response> answer(HttpRequest request);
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
    return Map.of("/metrics", this::metrics, "/healthz", this::health, "/readyz", this::readiness);
  }

  /**
   * @param loopback metrics name keys too, so they get the API's check unless scrapers elsewhere,
   *     which use names of their own, can reach the address
   */
  Map<String, Endpoint> admin(Hosts hosts, boolean loopback) {
    Map<String, Endpoint> paths = new HashMap<>();
    Page.byPath().forEach((path, file) -> paths.put(path, request -> completedFuture(file)));
    paths.put("/api/conflicts", scoped(this::conflicts, all -> request -> conflicts(request, all)));
    paths.put(
        "/api/findings",
        scoped(
            limited(limit -> completedFuture(store.findings(limit))),
            all -> limited(limit -> named(LocalViews.FINDINGS, all.findings(limit)))));
    paths.put(
        "/api/summary",
        scoped(
            request -> completedFuture(json(store.summary(rangeOf(request).range()))),
            all ->
                request ->
                    named(LocalViews.SUMMARY, all.summary(rangeOf(request)))
                        .thenApply(Endpoints::json)));
    paths.put(
        "/api/turns",
        scoped(
            request -> completedFuture(json(store.turns())),
            all -> request -> named("turns", all.turns()).thenApply(Endpoints::json)));
    paths.put("/api/connections", ownOnly(limited(this::connections)));
    paths.put("/api/status", ownOnly(this::status));
    paths.put("/api/fleet", this::members);
    PARAMETERS.forEach(
        (path, known) -> paths.computeIfPresent(path, (any, all) -> allowing(known, all)));
    paths.replaceAll((path, endpoint) -> onlyFor(hosts, refusingBadQueries(endpoint)));
    paths.putAll(probes());
    if (loopback) {
      paths.put("/metrics", onlyFor(hosts, this::metrics));
    }
    return Map.copyOf(paths);
  }

  private CompletableFuture<Response> conflicts(HttpRequest request) {
    Query query = Query.of(request.uri());
    Cursor before = Cursor.of(query);
    return completedFuture(
        json(
            new LocalViews(store)
                .matching(query)
                .filter(record -> before == null || before.wasMadeAfter(record))
                .limit(query.limit())
                .toList()));
  }

  private static CompletableFuture<Response> conflicts(HttpRequest request, FleetAnswers fleet) {
    Query query = Query.of(request.uri());
    Query filters = query.with("scope", null).with("limit", null).with("before", null);
    return named(LocalViews.CONFLICTS, fleet.conflicts(filters, Cursor.of(query), query.limit()))
        .thenApply(Endpoints::json);
  }

  private static Query rangeOf(HttpRequest request) {
    Query range = Query.of(request.uri()).with("scope", null);
    return range.isEmpty() ? range.with("range", DEFAULT_RANGE) : range;
  }

  private CompletableFuture<Response> metrics(HttpRequest request) {
    String accepted = request.headers().get(HttpHeaderNames.ACCEPT, "");
    String type = accepted.contains("application/openmetrics-text") ? OPEN_METRICS : PROMETHEUS;
    return completedFuture(new Response(OK, type, store.scrape(type)));
  }

  private CompletableFuture<Response> health(HttpRequest request) {
    return completedFuture(Response.text(OK, "ok"));
  }

  private CompletableFuture<Response> readiness(HttpRequest request) {
    return proxy
        .serverReachable()
        .get()
        .thenApply(
            reachable ->
                reachable
                    ? Response.text(OK, "ready")
                    : Response.text(SERVICE_UNAVAILABLE, "Redis does not answer"));
  }

  /** The relay's thread only copies; escaping and JSON are done off it. */
  private CompletableFuture<? extends List<?>> connections(int limit) {
    return proxy
        .connections()
        .apply(Math.min(limit, MAX_CONNECTIONS_LISTED))
        .thenApplyAsync(store::describe, adminLoop);
  }

  private CompletableFuture<Response> status(HttpRequest request) {
    return proxy.status(store.name()).thenApplyAsync(Endpoints::json, adminLoop);
  }

  private CompletableFuture<Response> members(HttpRequest request) {
    return fleet == null
        ? completedFuture(json(FleetRecord.alone(store.name(), proxy.version())))
        : fleet.members().thenApply(Endpoints::json);
  }

  private Endpoint scoped(Endpoint ofInstance, Function<FleetAnswers, Endpoint> ofFleet) {
    return byScope(ofInstance, fleet == null ? refusing(NO_FLEET) : ofFleet.apply(fleet));
  }

  private static Endpoint ownOnly(Endpoint ofInstance) {
    return byScope(
        ofInstance,
        refusing(
            "scope=fleet is only for /api/conflicts, /api/findings, /api/summary and /api/turns"));
  }

  private static Endpoint byScope(Endpoint ofInstance, Endpoint ofFleet) {
    Map<List<String>, Endpoint> scopes =
        Map.of(List.of(), ofInstance, List.of("instance"), ofInstance, List.of("fleet"), ofFleet);
    Endpoint neither = refusing("scope must be either instance or fleet");
    return request ->
        scopes.getOrDefault(Query.of(request.uri()).all("scope"), neither).answer(request);
  }

  private static Endpoint refusing(String why) {
    return request -> completedFuture(Response.text(BAD_REQUEST, why));
  }

  private static <T> CompletableFuture<Map<String, Object>> named(
      String name, CompletableFuture<Answer<T>> answer) {
    return answer.thenApply(
        given -> {
          Map<String, Object> fields = new LinkedHashMap<>();
          fields.put("fleet", given.fleet());
          fields.put(name, given.body());
          return fields;
        });
  }

  private static Endpoint limited(IntFunction<CompletableFuture<?>> items) {
    return request -> items.apply(Query.of(request.uri()).limit()).thenApply(Endpoints::json);
  }

  private static Endpoint allowing(List<String> parameters, Endpoint endpoint) {
    return request -> {
      Query.of(request.uri()).allowing(parameters);
      return endpoint.answer(request);
    };
  }

  private static Endpoint refusingBadQueries(Endpoint endpoint) {
    return request -> {
      try {
        return endpoint.answer(request);
      } catch (BadQuery bad) {
        return refusing(String.valueOf(bad.getMessage())).answer(request);
      }
    };
  }

  private static Response json(Object value) {
    return new Response(OK, "application/json", Json.GSON.toJson(value) + "\n");
  }

  private static Endpoint onlyFor(Hosts hosts, Endpoint endpoint) {
    return request ->
        hosts.allow(request.headers().get(HttpHeaderNames.HOST))
            ? endpoint.answer(request)
            : completedFuture(
                Response.text(
                    FORBIDDEN,
                    "unknown Host: use localhost or an IP address, or allow it with --admin-host"));
  }
}
