package io.nilwatch.guard;

import io.nilwatch.session.Session;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Runs one exchange with the server at a time, while the client's commands wait. */
final class Exchanges {
  private final Link link;
  private final Session session;
  private boolean running;

  Exchanges(Link link, Session session) {
    this.link = link;
    this.session = session;
  }

  static CompletableFuture<@Nullable Void> done() {
    return CompletableFuture.completedFuture(null);
  }

  boolean isRunning() {
    return running;
  }

  void run(CompletableFuture<?> exchange) {
    running = true;
    whenOver(
        exchange,
        () -> {
          running = false;
          link.wake();
        });
  }

  /** A failure is expected only once the connection has closed or stopped being observed. */
  @SuppressWarnings("FutureReturnValueIgnored")
  void whenOver(CompletableFuture<?> work, Runnable then) {
    work.whenComplete(
        (result, failure) -> {
          if (failure != null && !session.isUnobserved()) {
            link.fail(failure);
          }
          then.run();
        });
  }
}
