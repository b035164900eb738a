package io.nilwatch.lab.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.nilwatch.kit.Programs;
import io.nilwatch.kit.ProxyProcess;
import io.nilwatch.kit.RedisServer;
import io.nilwatch.lab.Launcher;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** What an agent costs an application, beside the same one without it, turn by turn. */
@Command(name = "bin/bench --agent", description = "Measures what the agents cost.")
public final class AgentBench implements Callable<Integer> {
  private static final List<String> CLIENTS =
      List.of("Jedis", "Lettuce", "redis-py", "ioredis", "node-redis");
  private static final List<String> WORKLOADS = List.of("set", "get", "transaction");
  private static final int COMMANDS = 1000;
  private static final int STARTS = 7;

  private record Pair(double without, double with) {}

  @Option(
      names = "--rounds",
      description = "Rounds of each workload, after as many to warm up. Default: 40.")
  private int rounds = 40;

  @Option(names = "--client", description = "Measures only this one. Default: all.")
  private List<String> clients = CLIENTS;

  private final Markdown markdown = new Markdown(System.out);

  public static void main(String[] args) {
    Launcher.run(new AgentBench(), args);
  }

  @Override
  public Integer call() throws IOException {
    try (RedisServer redis = RedisServer.start();
        ProxyProcess proxy = ProxyProcess.start(redis.port())) {
      markdown.table(
          "The application's CPU time", "Client", "Workload", "µs", "With the agent", "Ratio");
      for (String client : clients) {
        commands(client, proxy.port());
      }
      markdown.table(
          "Start-up, to the first commit", "Client", "ms", "The agent adds", "In CPU time");
      for (String client : clients) {
        starts(client, proxy.port());
      }
    }
    return 0;
  }

  private void commands(String client, int port) throws IOException {
    try (Application without = new Application(client, port, false);
        Application with = new Application(client, port, true)) {
      for (String workload : WORKLOADS) {
        List<Pair> pairs = new ArrayList<>();
        for (int i = -rounds; i < rounds; i++) {
          // Each goes first in half of the rounds.
          double first = (i % 2 == 0 ? without : with).micros(workload);
          double second = (i % 2 == 0 ? with : without).micros(workload);
          if (i >= 0) {
            pairs.add(i % 2 == 0 ? new Pair(first, second) : new Pair(second, first));
          }
        }
        markdown.row(
            client,
            "`" + workload + "`",
            Markdown.number(Spread.of(pairs, Pair::without).median(), 1),
            Markdown.number(Spread.of(pairs, Pair::with).median(), 1),
            Markdown.spread(Spread.of(pairs, pair -> pair.with / pair.without)));
      }
    }
  }

  private void starts(String client, int port) throws IOException {
    List<Pair> elapsed = new ArrayList<>();
    List<Pair> cpu = new ArrayList<>();
    for (int i = 0; i < STARTS; i++) {
      try (Application without = new Application(client, port, false);
          Application with = new Application(client, port, true)) {
        elapsed.add(new Pair(without.startMillis, with.startMillis));
        cpu.add(new Pair(without.startCpuMillis, with.startCpuMillis));
      }
    }
    markdown.row(
        client,
        Markdown.number(Spread.of(elapsed, Pair::without).median(), 0),
        Markdown.number(Spread.of(elapsed, pair -> pair.with - pair.without).median(), 0),
        Markdown.number(Spread.of(cpu, pair -> pair.with - pair.without).median(), 0));
  }

  private static ProcessBuilder java(String client, int port, boolean agent) {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    if (agent) {
      command.add("-javaagent:" + Programs.file("agents/java/target/nilwatch-agent.jar"));
    }
    command.addAll(List.of("-XX:+UseSerialGC", "-cp", System.getProperty("java.class.path")));
    command.addAll(List.of(AgentLoad.class.getName(), client, Integer.toString(port)));
    return new ProcessBuilder(command);
  }

  private static ProcessBuilder python(int port, boolean agent) {
    String program = Programs.file("lab/programs/src/main/python/agent_load.py");
    ProcessBuilder builder = new ProcessBuilder("/usr/bin/python3", program, "" + port);
    String first = agent ? Programs.file("agents/python") + ":" : "";
    builder.environment().put("PYTHONPATH", first + Programs.pythonLibrary("redis"));
    return builder;
  }

  private static ProcessBuilder node(String client, int port, boolean agent) {
    String program = Programs.file("agents/node/test/programs/load.js");
    ProcessBuilder builder = new ProcessBuilder(Programs.script("run-client"), program);
    String options = agent ? "--require \"" + Programs.file("agents/node") + '"' : "";
    builder
        .environment()
        .putAll(Map.of("CLIENT", client, "PORT", "" + port, "NODE_OPTIONS", options));
    return builder;
  }

  private static final class Application implements AutoCloseable {
    private final Process process;
    private final BufferedReader output;
    private final PrintStream input;
    private final double startMillis;
    private final double startCpuMillis;

    Application(String client, int port, boolean agent) throws IOException {
      ProcessBuilder builder =
          switch (client) {
            case "redis-py" -> python(port, agent);
            case "ioredis", "node-redis" -> node(client, port, agent);
            default -> java(client, port, agent);
          };
      long start = System.nanoTime();
      process = builder.redirectError(ProcessBuilder.Redirect.INHERIT).start();
      output = process.inputReader(UTF_8);
      input = new PrintStream(process.getOutputStream(), true, UTF_8);
      answer();
      startMillis = (System.nanoTime() - start) / 1e6;
      startCpuMillis = process.info().totalCpuDuration().orElseThrow().toNanos() / 1e6;
    }

    double micros(String workload) throws IOException {
      int count = workload.equals("transaction") ? COMMANDS / 10 : COMMANDS;
      input.println(workload + " " + count);
      return Long.parseLong(answer()) / 1e3 / count;
    }

    private String answer() throws IOException {
      return Objects.requireNonNull(output.readLine(), "the application has ended");
    }

    @Override
    public void close() {
      process.destroyForcibly().onExit().join();
    }
  }
}
