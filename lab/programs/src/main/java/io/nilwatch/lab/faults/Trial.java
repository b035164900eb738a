package io.nilwatch.lab.faults;

import io.nilwatch.lab.Monitor;
import io.nilwatch.lab.Threads;
import io.nilwatch.lab.faults.Failure.Work;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.IntFunction;

/** One fault behind one proxy, on fresh servers. The clients run at once and share the proxy. */
final class Trial {
  private static final int ROUNDS_BEFORE = 2;
  private static final int ROUNDS_AFTER = 10;
  private static final int IDLE_SPELLS = 2;

  /** Longer than the default release-after, so the windows linger as a leaked watch does. */
  private static final Duration WINDOW_AGE = Duration.ofMillis(1_200);

  private final Fault fault;
  private final Servers servers;
  private final Proxy proxy;
  private final List<Worker> workers = new ArrayList<>();

  private Trial(Fault fault, Servers servers, Proxy proxy) {
    this.fault = fault;
    this.servers = servers;
    this.proxy = proxy;
  }

  static Map<Library, Outcome> run(
      Fault fault, List<Library> libraries, IntFunction<Proxy> proxyTo) {
    try (Servers servers = fault.topology.start();
        Proxy proxy = proxyTo.apply(servers.seed().port())) {
      return new Trial(fault, servers, proxy).run(libraries);
    }
  }

  private Map<Library, Outcome> run(List<Library> libraries) {
    try {
      for (Library library : libraries) {
        workers.add(new Worker(library, library.connect(fault.topology, proxy.port())));
      }
      onEachWorker(worker -> worker.work(ROUNDS_BEFORE));
      workers.forEach(Worker::forgetStalls);
      for (int i = 0; i < (fault == Fault.IDLE ? IDLE_SPELLS : 1); i++) {
        cutWindows(openWindows());
        onEachWorker(this::carryOn);
      }
      Map<Library, Outcome> outcomes = new EnumMap<>(Library.class);
      workers.forEach(worker -> outcomes.put(worker.library, worker.outcome(servers)));
      return outcomes;
    } finally {
      workers.forEach(Worker::close);
    }
  }

  /** Returns their addresses at the master. A later watcher of the same key is the proxy's own. */
  private Collection<String> openWindows() {
    Map<String, String> firstWatchers = new ConcurrentHashMap<>();
    Monitor monitor =
        new Monitor(
            servers.master(),
            (address, command) -> {
              if (command.get(0).equalsIgnoreCase("WATCH")) {
                firstWatchers.putIfAbsent(command.get(1), address);
              }
            });
    onEachWorker(Worker::openWindow);
    if (fault == Fault.IDLE) {
      onEachWorker(Worker::leak);
    }
    monitor.finish();
    return firstWatchers.values();
  }

  private void cutWindows(Collection<String> watchers) {
    CompletableFuture<Void> injecting =
        Threads.start(
            1,
            thread -> {
              Threads.pause(WINDOW_AGE);
              fault.inject(servers, proxy, watchers);
            });
    if (fault == Fault.IDLE) {
      // Work would keep the connections from being idle.
      injecting.join();
    }
    Work work = fault.isOutage() ? Work.PLAIN_IN_OUTAGE : Work.PLAIN;
    onEachWorker(worker -> worker.workThrough(injecting, work));
    injecting.join();
  }

  /** No client waits for another here, or one's stall would be counted against all. */
  private void carryOn(Worker worker) {
    worker.transactBesideWindow();
    worker.finishWindow(servers);
    worker.work(ROUNDS_AFTER);
  }

  private void onEachWorker(Consumer<Worker> step) {
    Threads.start(workers.size(), number -> step.accept(workers.get(number))).join();
  }
}
