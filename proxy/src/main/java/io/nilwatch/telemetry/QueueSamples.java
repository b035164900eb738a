package io.nilwatch.telemetry;

import io.nilwatch.command.KeyText;
import io.nilwatch.turn.TurnView;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** The queues for turns as of the last tick, so that no reader waits for the relay. */
final class QueueSamples {
  private volatile @Nullable IntFunction<CompletableFuture<List<TurnView>>> source;
  private volatile List<TurnView> latest = List.of();

  void takeFrom(IntFunction<CompletableFuture<List<TurnView>>> relay) {
    source = relay;
  }

  @SuppressWarnings("FutureReturnValueIgnored")
  void tick() {
    IntFunction<CompletableFuture<List<TurnView>>> relay = source;
    if (relay != null) {
      try {
        relay.apply(TurnSummary.MAX_QUEUES).thenAccept(views -> latest = views);
      } catch (RejectedExecutionException relayHasStopped) {
        latest = List.of();
      }
    }
  }

  List<QueueRecord> latest(KeyText keyText) {
    return latest.stream().map(view -> QueueRecord.of(view, keyText)).toList();
  }
}
