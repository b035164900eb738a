package io.nilwatch.lab.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** A process as Linux accounts for it. */
record Proc(long pid) {
  /** The nanoseconds that each thread has spent on a core, by its directory. */
  record Cpu(Map<Path, Long> byThread) {
    long since(Cpu before) {
      return since(before, thread -> true);
    }

    long compilingSince(Cpu before) {
      return since(before, thread -> read(thread.resolve("comm")).contains("CompilerThre"));
    }

    private long since(Cpu before, Predicate<Path> counts) {
      return byThread.entrySet().stream()
          .filter(thread -> counts.test(thread.getKey()))
          .mapToLong(
              thread -> thread.getValue() - before.byThread.getOrDefault(thread.getKey(), 0L))
          .sum();
    }
  }

  Cpu cpu() throws IOException {
    Map<Path, Long> byThread = new HashMap<>();
    try (Stream<Path> threads = Files.list(path("task"))) {
      for (Path thread : threads.toList()) {
        String line = read(thread.resolve("schedstat"));
        if (!line.isEmpty()) {
          byThread.put(thread, Long.parseLong(line.substring(0, line.indexOf(' '))));
        }
      }
    }
    if (byThread.isEmpty()) {
      throw new IllegalStateException("No schedstat under " + path("task"));
    }
    return new Cpu(byThread);
  }

  double residentMebibytes() throws IOException {
    return Files.readAllLines(path("status")).stream()
        .filter(line -> line.startsWith("VmRSS:"))
        .mapToDouble(line -> Long.parseLong(line.replaceAll("\\D", "")) / 1024.0)
        .findFirst()
        .orElseThrow();
  }

  /** Waits, for two seconds at most, until it uses under a tenth of a core. */
  void awaitQuiet() throws IOException {
    long pause = Duration.ofMillis(10).toNanos();
    for (int i = 0; i < 200; i++) {
      Cpu before = cpu();
      LockSupport.parkNanos(pause);
      if (cpu().since(before) < pause / 10) {
        return;
      }
    }
  }

  private Path path(String name) {
    return Path.of("/proc", String.valueOf(pid), name);
  }

  private static String read(Path ofThread) {
    try {
      return Files.readString(ofThread);
    } catch (IOException threadEnded) {
      return "";
    }
  }
}
