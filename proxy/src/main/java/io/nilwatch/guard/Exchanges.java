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

  /** For an exchange after which the current command is to be asked about again. */
  Admission holdFor(CompletableFuture<?> exchange) {
    run(exchange);
    return Admission.WAIT;
  }

  /** For an exchange that answers the client in the current command's place. */
  Admission replaceWith(CompletableFuture<?> exchange) {
    run(exchange);
    return Admission.REPLACED;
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
