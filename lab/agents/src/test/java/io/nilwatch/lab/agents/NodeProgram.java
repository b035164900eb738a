package io.nilwatch.lab.agents;

import io.nilwatch.kit.ChildProcess;
import io.nilwatch.kit.Programs;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** How to start the programs for the Node.js agent. */
final class NodeProgram {
  static final String AGENT = Programs.file("agents/node");
  static final String SOURCE = "agents/node/test/programs/driven.mjs";

  private static final String[] NEWEST = {
    "ioredis@6.2.0",
    "redis@6.4.0",
    "generic-pool@3.9.0",
    "@opentelemetry/api@1.9.0",
    "@opentelemetry/context-async-hooks@2.2.0",
    "@opentelemetry/sdk-trace-base@2.2.0"
  };

  /** Other versions of both clients, and other ways to use them. */
  static final Map<String, Supplier<Program>> OTHERS =
      Map.of(
          "first 5", () -> new NodeProgram("ioredis@5.0.6", "redis@5.0.1").start(),
          "last 5", () -> new NodeProgram("ioredis@5.11.1", "redis@5.12.5").start(),
          "first 6", () -> new NodeProgram("ioredis@6.0.0", "redis@6.0.0").start(),
          "imported", () -> new NodeProgram().with("LOAD", "import").start(),
          "on RESP2, pipelining by itself",
              () ->
                  new NodeProgram()
                      .with("OPTIONS", "{\"RESP\":2,\"protocol\":2,\"enableAutoPipelining\":true}")
                      .start());

  final Map<String, String> environment = new HashMap<>();

  /** With these packages before the newest, each as {@code name@version}. */
  NodeProgram(String... packages) {
    String others = packages.length == 0 ? "" : fetch(packages) + ":";
    environment.put("NODE_PATH", others + fetch(NEWEST));
    environment.put("NODE_EXTRA_CA_CERTS", Tls.certificate());
    environment.put("NILWATCH_NOTES", "callers");
  }

  NodeProgram with(String variable, String value) {
    environment.put(variable, value);
    return this;
  }

  Program start() {
    return new Program(command(SOURCE), environment);
  }

  /** Runs another of the agent's test programs to its end, and gives its output. */
  String run(String name, String url) {
    with("REDIS_URL", url);
    return ChildProcess.run(command("agents/node/test/programs/" + name), environment);
  }

  private static List<String> command(String source) {
    return List.of("node", "--require", AGENT, Programs.file(source));
  }

  /** The node_modules that has these packages. */
  static Path fetch(String... packages) {
    String name = "npm-" + Integer.toHexString(List.of(packages).hashCode());
    return install(Path.of(Programs.file("lab/agents/target"), "libraries", name), packages);
  }

  static Path install(Path prefix, String... packages) {
    // npm writes this last.
    if (!Files.exists(prefix.resolve("node_modules/.package-lock.json"))) {
      List<String> command = new ArrayList<>(List.of("npm", "install", "--prefix", "" + prefix));
      command.addAll(List.of("--ignore-scripts", "--no-audit", "--no-fund", "--install-links"));
      command.addAll(List.of(packages));
      ChildProcess.run(command);
    }
    return prefix.resolve("node_modules");
  }
}
