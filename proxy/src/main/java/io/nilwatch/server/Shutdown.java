package io.nilwatch.server;

import io.nilwatch.engine.ConnectionEngine;
import io.nilwatch.engine.ConnectionView;
import io.nilwatch.event.CloseCause;
import io.nilwatch.event.OperatorLog;
import io.nilwatch.redaction.KeyText;
import io.nilwatch.time.Scheduler;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

/**
 * Closes each connection as soon as it is between transactions. One that shows no sign of getting
 * there is cut soon, because new clients are turned away meanwhile, and the rest at a deadline.
 * Either way a client gets the replies to all that Redis has run for it.
 */
@SuppressWarnings("FutureReturnValueIgnored")
final class Shutdown {
  private static final long CHECK = TimeUnit.MILLISECONDS.toNanos(20);

  /** For the last replies to come, and as long again for them to be read. */
  private static final long AFTER_DEADLINE = 2 * ConnectionEngine.CUT_PATIENCE;

  /** For a window or {@code MULTI} that lingers, or a blocked command. */
  private static final long FOR_STALLED = TimeUnit.SECONDS.toNanos(2);

  /** Well within what the log lets through at a time. */
  private static final int MAX_CUTS_LOGGED = 10;

  private final CompletableFuture<Boolean> over = new CompletableFuture<>();
  private final Clients clients;
  private final Nodes nodes;
  private final long releaseAfter;
  private final Scheduler scheduler;
  private final KeyText keyText;
  private final OperatorLog log;
  private final Set<ConnectionEngine> cut = new HashSet<>();
  private long startedAt;

  Shutdown(
      Clients clients,
      Nodes nodes,
      Duration releaseAfter,
      Scheduler scheduler,
      KeyText keyText,
      OperatorLog log) {
    this.releaseAfter = releaseAfter.toNanos();
    this.clients = clients;
    this.nodes = nodes;
    this.scheduler = scheduler;
    this.keyText = keyText;
    this.log = log;
  }

  CompletableFuture<Boolean> start(Duration patience) {
    startedAt = scheduler.now();
    drainUntil(startedAt + patience.toNanos());
    return over;
  }

  private void drainUntil(long deadline) {
    boolean late = scheduler.now() - deadline >= 0;
    List<ConnectionEngine> engines = clients.engines();
    // A window's owner may read its keys on another connection.
    boolean spare = !late && engines.stream().anyMatch(ConnectionEngine::hasWindow);
    engines.forEach(spare ? ConnectionEngine::spare : ConnectionEngine::drain);
    List<ConnectionEngine> due =
        clients.engines().stream()
            .filter(engine -> (late || isStalled(engine)) && cut.add(engine))
            .toList();
    reportCuts(due, late ? "at the deadline" : "that lingered or blocked");
    due.forEach(engine -> engine.cut(CloseCause.SHUTDOWN));
    if (late) {
      awaitUntil(scheduler.now() + AFTER_DEADLINE);
    } else if (isOver()) {
      over.complete(true);
    } else {
      scheduler.schedule(() -> drainUntil(deadline), CHECK);
    }
  }

  private boolean isStalled(ConnectionEngine engine) {
    long now = scheduler.now();
    // A cut still waits a while for the reply to a blocked command.
    long patience = FOR_STALLED - (engine.mayBeBlocked() ? ConnectionEngine.CUT_PATIENCE : 0);
    return now - startedAt >= patience && engine.stalledFor(releaseAfter, now) >= patience;
  }

  private void awaitUntil(long end) {
    if (isOver() || scheduler.now() - end >= 0) {
      // A socket that closes with the loop would be taken for its client's own close.
      clients.engines().forEach(engine -> engine.close(CloseCause.SHUTDOWN));
      over.complete(true);
    } else {
      scheduler.schedule(() -> awaitUntil(end), CHECK);
    }
  }

  private boolean isOver() {
    return clients.areGone() && !nodes.hasPendingVerdicts();
  }

  private void reportCuts(List<ConnectionEngine> engines, String which) {
    List<ConnectionView> all = engines.stream().map(ConnectionEngine::view).toList();
    List<ConnectionView> inside =
        all.stream().filter(view -> view.inMulti() || !view.windows().isEmpty()).toList();
    if (!all.isEmpty()) {
      log.onWarning(
          "Shutdown cut %s connection%s %s, %s of them inside a window or transaction."
              .formatted(all.size(), all.size() == 1 ? "" : "s", which, inside.size()));
    }
    for (ConnectionView view : inside.subList(0, Math.min(inside.size(), MAX_CUTS_LOGGED))) {
      String keys =
          view.windows().stream()
              .flatMap(window -> window.keys().stream())
              .map(keyText::show)
              .collect(Collectors.joining(" "));
      log.onWarning(
          "Shutdown cut the open %s of %s."
              .formatted(
                  keys.isEmpty() ? "transaction" : "window on " + keys, view.client().address()));
    }
  }
}
