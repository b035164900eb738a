package io.nilwatch.lab.bench;

import io.nilwatch.kit.ChildProcess;
import io.nilwatch.kit.Programs;
import io.nilwatch.kit.ProxyProcess;
import io.nilwatch.kit.RedisServer;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** A cross-check with the load generator that everybody has: CPU per request, not pipelined. */
public final class RedisBenchmark {
  private static final int REQUESTS = 150_000;
  private static final int WARM_UPS = 3;
  private static final int ROUNDS = 9;
  private static final List<String> TESTS = List.of("get", "set");

  private record Micros(double haproxy, double nilwatch) {}

  private RedisBenchmark() {}

  public static void main(String[] args) throws IOException {
    try (RedisServer redis = RedisServer.start();
        OtherProxy haproxy = OtherProxy.haproxy(redis.port(), 256);
        ProxyProcess proxy = ProxyProcess.start(redis.port())) {
      for (int i = 0; i < WARM_UPS; i++) {
        micros(String.join(",", TESTS), proxy.port(), proxy.pid());
      }
      Markdown markdown = new Markdown(System.out);
      markdown.table(
          "With redis-benchmark", "Test", "HAProxy µs", "nilwatch µs", "nilwatch ÷ HAProxy");
      for (String test : TESTS) {
        List<Micros> rounds = new ArrayList<>();
        for (int i = 0; i < ROUNDS; i++) {
          rounds.add(
              new Micros(
                  micros(test, haproxy.port(), haproxy.process().pid()),
                  micros(test, proxy.port(), proxy.pid())));
        }
        markdown.row(
            "`" + test + "`",
            Markdown.number(Spread.of(rounds, Micros::haproxy).median(), 1),
            Markdown.number(Spread.of(rounds, Micros::nilwatch).median(), 1),
            Markdown.spread(Spread.of(rounds, round -> round.nilwatch / round.haproxy)));
      }
    }
  }

  private static double micros(String test, int port, long pid) throws IOException {
    List<String> command = new ArrayList<>(List.of(Programs.fetch("redis-benchmark")));
    String options = "-h 127.0.0.1 -p %s -t %s -n %s -c 50 -d 64 -r 1000 --csv";
    command.addAll(List.of(options.formatted(port, test, REQUESTS).split(" ", -1)));
    Proc process = new Proc(pid);
    Proc.Cpu before = process.cpu();
    ChildProcess.run(command);
    return process.cpu().since(before) / 1e3 / REQUESTS;
  }
}
