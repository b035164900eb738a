package io.nilwatch.lab.bench;

import io.nilwatch.kit.ChildProcess;
import io.nilwatch.kit.RedisServer;
import io.nilwatch.lab.ConflictFeed;
import java.io.File;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Sidecars in one child JVM, where a JVM for each would leave a small machine no time for them. */
final class ManySidecars implements AutoCloseable {
  private static final String READY = "All started.";
  private static final Pattern PORTS =
      Pattern.compile("listening on \\S+:(\\d+) .* admin on \\S+:(\\d+)");

  record Sidecar(int port, ConflictFeed feed) {}

  final List<Sidecar> sidecars;
  private final ChildProcess process;

  /** Returns once all have started, and have joined their fleet if there is a secret. */
  ManySidecars(int count, RedisServer redis, @Nullable String secret) {
    Path root = Path.of(System.getProperty("nilwatch.root"));
    String classPath =
        root.resolve("proxy/target/nilwatch.jar")
            + File.pathSeparator
            + System.getProperty("java.class.path");
    List<String> command =
        new ArrayList<>(
            List.of(
                System.getProperty("java.home") + "/bin/java",
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "-cp",
                classPath,
                ManySidecars.class.getName()));
    for (int i = 0; i < count; i++) {
      command.add("--listen=127.0.0.1:0 --admin=127.0.0.1:0 --instance=pod-" + i);
    }
    process =
        ChildProcess.start(
            command,
            Map.of(
                "NILWATCH_UPSTREAM", redis.address(),
                "NILWATCH_FLEET_SECRET", Objects.requireNonNullElse(secret, ""),
                "OTEL_TRACES_EXPORTER", "none"));
    process.await("the sidecars had started", () -> process.output().contains(READY));
    sidecars =
        PORTS
            .matcher(process.output())
            .results()
            .map(
                found ->
                    new Sidecar(
                        Integer.parseInt(found.group(1)),
                        new ConflictFeed(Integer.parseInt(found.group(2)))))
            .toList();
    process.await(
        "the sidecars had joined",
        () ->
            secret == null
                || process
                        .output()
                        .lines()
                        .filter(line -> line.contains("Joined the fleet"))
                        .count()
                    >= count);
  }

  /** Each argument holds one sidecar's flags. The lab is not compiled against the proxy. */
  public static void main(String[] args) throws ReflectiveOperationException, InterruptedException {
    Consumer<String> log = System.out::println;
    for (String flags : args) {
      Class.forName("io.nilwatch.app.Nilwatch")
          .getMethod("start", Map.class, Consumer.class, String[].class)
          .invoke(null, System.getenv(), log, flags.split(" ", -1));
    }
    log.accept(READY);
    Thread.currentThread().join();
  }

  @Override
  public void close() {
    process.close();
  }
}
