package io.nilwatch.lab.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.OptionalLong;

/** A port to load, and the proxy process behind it, if there is one. */
record Target(int port, OptionalLong proxyPid) {
  Sample measure(Workload workload, int roundTrips) throws IOException {
    if (proxyPid.isEmpty()) {
      return new Sample(workload.run(port, roundTrips), Double.NaN, Double.NaN);
    }
    long pid = proxyPid.getAsLong();
    long before = cpuNanos(pid);
    Workload.Result load = workload.run(port, roundTrips);
    double cpuMicros = (cpuNanos(pid) - before) / 1e3;
    return new Sample(load, cpuMicros / load.requests(), residentMebibytes(pid));
  }

  // User and system time of every thread, from /proc/PID/stat: compiler and collector count too.
  private static long cpuNanos(long pid) {
    return ProcessHandle.of(pid)
        .flatMap(process -> process.info().totalCpuDuration())
        .orElseThrow(() -> new IllegalStateException("The proxy process " + pid + " has ended"))
        .toNanos();
  }

  private static double residentMebibytes(long pid) throws IOException {
    return Files.readAllLines(Path.of("/proc", String.valueOf(pid), "status")).stream()
        .filter(line -> line.startsWith("VmRSS:"))
        .mapToDouble(line -> Long.parseLong(line.replaceAll("\\D", "")) / 1024.0)
        .findFirst()
        .orElseThrow();
  }
}
