package io.nilwatch.attribution;

import static io.nilwatch.Rig.patiently;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.nilwatch.app.Nilwatch;
import io.nilwatch.kit.ChildProcess;
import io.nilwatch.kit.Programs;
import io.nilwatch.kit.RawClient;
import io.nilwatch.kit.RedisServer;
import io.nilwatch.telemetry.Collector;
import io.opentelemetry.proto.trace.v1.Span;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/**
 * Runs the snippets of docs/tracing.md. Each driver spoils the first attempt from a second
 * connection, and prints the ids of the span under which it made the call.
 */
@Timeout(600)
class TraceSnippetsTest {
  private static final Path ROOT = Path.of(System.getProperty("nilwatch.root"));

  @TempDir Path directory;

  @Test
  void java() throws IOException {
    String driver =
        """
        import io.opentelemetry.sdk.trace.SdkTracerProvider;
        import io.opentelemetry.sdk.trace.export.SimpleSpanProcessor;
        import io.opentelemetry.sdk.trace.export.SpanExporter;

        class Driver {
          public static void main(String[] port) {
            var span = SdkTracerProvider.builder()
                .addSpanProcessor(SimpleSpanProcessor.create(SpanExporter.composite()))
                .build().get("shop").spanBuilder("checkout").startSpan();
            try (var scope = span.makeCurrent();
                Jedis redis = new Jedis("127.0.0.1", Integer.parseInt(port[0]), 60_000);
                Jedis rival = new Jedis("127.0.0.1", Integer.parseInt(port[0]), 60_000)) {
              Updates.update(redis, "k", old -> {
                rival.setnx("k", "rival");
                return old + "+1";
              });
            }
            var ids = span.getSpanContext();
            System.out.println(ids.getTraceId() + "-" + ids.getSpanId());
          }
        }
        """;
    String program = snippet("java").replace("class Updates", driver + "class Updates");
    check(
        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
        "-XX:TieredStopAtLevel=1",
        "-cp",
        System.getProperty("java.class.path"),
        Files.writeString(directory.resolve("Driver.java"), program).toString());
  }

  @Test
  void python() throws IOException {
    assumeTrue(
        isOnPath("apt-get") && Files.exists(Path.of("/usr/bin/python3")), "needs Debian's Python");
    String driver =
        """
        import sys
        client = redis.Redis("127.0.0.1", int(sys.argv[1]), decode_responses=True)
        def change(old):
            client.setnx("k", "rival")
            return f"{old}+1"
        ids = "0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331"
        update(client, "k", change, f"00-{ids}-01")
        print(ids)
        """;
    check(Programs.fetch("python3-redis"), "-c", snippet("python") + driver);
  }

  @Test
  void node() throws IOException {
    assumeTrue(isOnPath("npm"), "needs Node.js");
    Path packages = Files.createDirectories(ROOT.resolve(".tools/node"));
    String install =
        "install --no-package-lock --no-audit --no-fund --prefer-offline --ignore-scripts"
            + " ioredis@6.1.0 @opentelemetry/api@1.9.0 @opentelemetry/sdk-trace-node@2.12.1";
    ChildProcess.run(
        Stream.concat(
                Stream.of("npm", "--prefix", packages.toString()), Stream.of(install.split(" ")))
            .toList());
    String driver =
        """
        import Redis from "ioredis";
        import { NodeTracerProvider } from "@opentelemetry/sdk-trace-node";
        const provider = new NodeTracerProvider();
        provider.register();
        const [redis, rival] = [0, 1].map(() => new Redis(Number(process.argv[2]), "127.0.0.1"));
        await provider.getTracer("shop").startActiveSpan("checkout", async (span) => {
          await update(redis, "k", (old) => rival.setnx("k", "rival").then(() => old + "+1"));
          console.log(span.spanContext().traceId + "-" + span.spanContext().spanId);
        });
        await Promise.all([redis.quit(), rival.quit()]);
        """;
    Path program = Files.writeString(packages.resolve("driver.mjs"), snippet("js") + driver);
    check("node", program.toString());
  }

  private static void check(String... program) throws IOException {
    try (RedisServer redis = RedisServer.start();
        RawClient direct = redis.connect();
        Collector collector = new Collector();
        Nilwatch proxy =
            Nilwatch.start(
                collector.environment(),
                line -> {},
                "--upstream=" + redis.address(),
                "--listen=127.0.0.1:0",
                "--admin=127.0.0.1:0")) {
      List<String> command = new ArrayList<>(List.of(program));
      command.add(Integer.toString(proxy.address().getPort()));

      String output = ChildProcess.run(command);

      assertThat(direct.text("GET", "k")).isEqualTo("rival+1");
      List<String> names = List.of("EXEC nil", "SETNX by another client", "EXEC", "WATCH loop");
      patiently()
          .untilAsserted(
              () -> assertThat(collector.spans()).extracting(Span::getName).containsAll(names));
      Span loop = collector.awaitSpan("WATCH loop");
      String trace = Collector.traceId(loop);
      assertThat(output)
          .contains(trace + "-" + HexFormat.of().formatHex(loop.getParentSpanId().toByteArray()));
      assertThat(collector.spans()).extracting(Collector::traceId).containsOnly(trace);
    }
  }

  private static String snippet(String language) throws IOException {
    String page = Files.readString(ROOT.resolve("docs/tracing.md"));
    return page.split("```" + language + "\n", -1)[1].split("```", -1)[0];
  }

  private static boolean isOnPath(String program) {
    return Stream.of(System.getenv("PATH").split(File.pathSeparator))
        .anyMatch(entry -> Files.isExecutable(Path.of(entry, program)));
  }
}
