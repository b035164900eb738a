package io.nilwatch.admin;

import io.nilwatch.engine.ConnectionView;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The proxy that the admin address tells about.
 *
 * @param upstream the server's address, without credentials
 * @param traceUi the address that {@code /trace/ID} is added to; null for no links
 */
public record ProxyStatus(
    String version,
    String listen,
    String upstream,
    @Nullable String traceUi,
    Supplier<CompletableFuture<Boolean>> serverReachable,
    IntFunction<CompletableFuture<List<ConnectionView>>> connections) {

  /** The fields of {@code /api/status}. */
  record Status(
      String version,
      String listen,
      String upstream,
      @Nullable String traceUi,
      boolean redisAnswers) {}

  CompletableFuture<Status> status() {
    return serverReachable
        .get()
        .thenApply(answers -> new Status(version, listen, upstream, traceUi, answers));
  }
}
