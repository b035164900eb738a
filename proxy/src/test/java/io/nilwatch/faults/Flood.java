package io.nilwatch.faults;

import io.nilwatch.Rig;
import io.nilwatch.kit.RawClient;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;

/** Writes on a thread of its own, and never reads. */
final class Flood {
  private final AtomicInteger sent = new AtomicInteger();
  private final CompletableFuture<Void> done;

  Flood(RawClient client, int pieces, IntFunction<String> piece) {
    done =
        CompletableFuture.runAsync(
            () -> {
              while (sent.get() < pieces) {
                client.sendRaw(piece.apply(sent.get()));
                sent.incrementAndGet();
              }
            },
            task -> new Thread(task).start());
  }

  /** Waits until nothing more is taken, and tells whether something is left to send. */
  boolean isHeldBack() {
    AtomicInteger before = new AtomicInteger(-1);
    Rig.patiently()
        .pollInterval(Duration.ofMillis(300))
        .until(() -> before.getAndSet(sent.get()) == sent.get());
    return !done.isDone();
  }

  void join() {
    done.join();
  }
}
