package io.nilwatch.lab.bench;

import io.nilwatch.kit.ChildProcess;
import io.nilwatch.kit.Ports;
import io.nilwatch.kit.Programs;
import io.nilwatch.kit.RawClient;
import io.nilwatch.kit.RedisServer;
import io.nilwatch.lab.Launcher;
import io.nilwatch.lab.SetUp;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Times each launcher from its start to a ready probe and a first relayed reply. */
@Command(name = "start-time", description = "Measures how long nilwatch takes to be ready.")
public final class StartTime implements Callable<Integer> {
  @Parameters(hidden = true)
  String archive = "";

  @Option(names = "--rounds", description = "Starts of each launcher (default 9).")
  int rounds = 9;

  @Option(names = "--cpus", description = "Pins the proxy with taskset, as in --cpus 0.")
  String cpus = "";

  private record Start(double seconds, double cpuSeconds) {}

  public static void main(String[] args) {
    Launcher.run(new StartTime(), args);
  }

  @Override
  public Integer call() throws IOException {
    Path work = Files.createTempDirectory("nilwatch-start-");
    try (RedisServer redis = RedisServer.start()) {
      Map<String, String> launchers = new LinkedHashMap<>();
      launchers.put("bin/nilwatch", Programs.script("nilwatch"));
      launchers.put("archive", unpack(work.resolve("plain")) + "/bin/nilwatch");
      Path shared = unpack(work.resolve("shared"));
      ChildProcess.run(List.of(shared + "/bin/share-classes"));
      launchers.put("archive, shared classes", shared + "/bin/nilwatch");

      Map<String, List<Start>> starts = new LinkedHashMap<>();
      for (int round = 0; round < Math.max(1, rounds); round++) {
        launchers.forEach(
            (name, path) ->
                starts.computeIfAbsent(name, n -> new ArrayList<>()).add(start(path, redis)));
      }
      print(starts);
      return 0;
    } finally {
      ChildProcess.run(List.of("rm", "-r", work.toString()));
    }
  }

  private Path unpack(Path home) throws IOException {
    Files.createDirectory(home);
    ChildProcess.run(
        List.of("tar", "-xzf", archive, "-C", home.toString(), "--strip-components=1"));
    return home;
  }

  private Start start(String launcher, RedisServer redis) {
    int port = Ports.free();
    int admin = Ports.free();
    List<String> command = new ArrayList<>();
    if (!cpus.isEmpty()) {
      command.addAll(List.of("taskset", "--cpu-list", cpus));
    }
    command.addAll(List.of(launcher, "--upstream", redis.address()));
    command.addAll(List.of("--listen", "127.0.0.1:" + port, "--admin", "127.0.0.1:" + admin));
    // Export is on, as by default, so that its set-up counts. No span is made.
    Map<String, String> environment =
        Map.of("OTEL_EXPORTER_OTLP_ENDPOINT", "http://127.0.0.1:" + Ports.free());
    long began = System.nanoTime();
    try (ChildProcess proxy = ChildProcess.start(command, environment)) {
      proxy.await("ready", () -> isReady(admin));
      try (RawClient client = RawClient.connect(port)) {
        client.text("PING");
      }
      double seconds = (System.nanoTime() - began) / 1e9;
      Duration cpu =
          ProcessHandle.of(proxy.pid()).flatMap(p -> p.info().totalCpuDuration()).orElseThrow();
      return new Start(seconds, cpu.toNanos() / 1e9);
    }
  }

  private static boolean isReady(int admin) {
    try (RawClient http = RawClient.connect(admin)) {
      http.sendRaw("GET /readyz HTTP/1.1\r\n\r\n");
      return http.readToEnd().startsWith("HTTP/1.1 200");
    } catch (UncheckedIOException notListening) {
      return false;
    }
  }

  private static void print(Map<String, List<Start>> starts) {
    System.out.printf(
        "Median (lowest-highest), at a load average of %.1f%n%-26s %-22s %s%n",
        SetUp.loadAverage(), "", "seconds", "CPU seconds");
    starts.forEach(
        (name, all) ->
            System.out.printf(
                "%-26s %-22s %s%n",
                name,
                text(Spread.of(all, Start::seconds)),
                text(Spread.of(all, Start::cpuSeconds))));
  }

  private static String text(Spread spread) {
    return "%.2f (%.2f-%.2f)".formatted(spread.median(), spread.min(), spread.max());
  }
}
