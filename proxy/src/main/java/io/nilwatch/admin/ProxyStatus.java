package io.nilwatch.admin;

import io.nilwatch.engine.ConnectionView;
import io.nilwatch.event.SidecarName;
import io.nilwatch.fleet.FleetView;
import io.nilwatch.telemetry.ConflictRecord;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The proxy that the admin address tells about.
 *
 * @param upstream the server's address, without credentials
 * @param traceUi the address that {@code /trace/ID} is added to; null for no links
 * @param fleet null if it is in none
 */
public record ProxyStatus(
    String version,
    String listen,
    String upstream,
    @Nullable String traceUi,
    Supplier<CompletableFuture<Boolean>> serverReachable,
    IntFunction<CompletableFuture<List<ConnectionView>>> connections,
    @Nullable Peers fleet) {

  /** Asks the other members of the fleet for a part of their API. */
  @FunctionalInterface
  public interface Peers {
    CompletableFuture<FleetView> ask(String view, int limit);
  }

  /** The fields of {@code /api/status}. */
  record Status(
      String version,
      String listen,
      String upstream,
      @Nullable String traceUi,
      boolean redisAnswers,
      String instance,
      String service,
      boolean fleet,
      String process,
      long fleetAheadMillis) {}

  CompletableFuture<Status> status(SidecarName self, long fleetAheadMillis, Executor adminLoop) {
    return serverReachable
        .get()
        .thenApplyAsync(
            answers ->
                new Status(
                    version,
                    listen,
                    upstream,
                    traceUi,
                    answers,
                    self.instance(),
                    self.service(),
                    fleet != null,
                    ConflictRecord.PROCESS,
                    fleetAheadMillis),
            adminLoop);
  }
}
