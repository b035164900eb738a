package io.nilwatch.lab.agents.program;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.FutureTask;

/** The program for the Java agent. The package above describes its input. */
public final class Main {
  private final Map<String, Driver> drivers = new ConcurrentHashMap<>();
  private FutureTask<String> started;
  private Request request;

  public static void main(String[] args) throws IOException {
    Main program = new Main();
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line; (line = input.readLine()) != null; ) {
      System.out.println(program.answer(List.of(line.split(" "))));
    }
    Runtime.getRuntime().halt(0);
  }

  private String answer(List<String> words) {
    try {
      return run(words);
    } catch (Exception | LinkageError e) {
      StringBuilder text = new StringBuilder("error");
      for (Throwable cause = e; cause != null; cause = cause.getCause()) {
        text.append(' ').append(cause);
      }
      return text.toString().replace('\n', ' ');
    }
  }

  private String run(List<String> words) throws Exception {
    Driver driver = words.size() > 1 ? drivers.get(words.get(1)) : null;
    switch (words.get(0)) {
      case "connect" ->
          drivers.put(words.get(1), connect(words.get(2), words.get(3), URI.create(words.get(4))));
      case "borrow" -> driver.borrow();
      case "return" -> driver.giveBack();
      case "close" -> drivers.remove(words.get(1)).close();
      case "reconnect" -> driver.reconnect();
      case "watch" -> driver.watch(words.get(2));
      case "unwatch" -> driver.unwatch();
      case "set" -> driver.set(words.get(2), words.get(3));
      case "pipeline" -> driver.pipeline(words.subList(2, words.size()));
      case "end-trace" -> request.end().close();
      case "start" -> start(words.subList(1, words.size()));
      default -> {
        return ask(driver, words);
      }
    }
    return "ok";
  }

  private String ask(Driver driver, List<String> words) throws Exception {
    return switch (words.get(0)) {
      case "get" -> String.valueOf(driver.get(words.get(2)));
      case "commit" -> driver.commit(words.get(2), words.get(3)) ? "committed" : "aborted";
      case "listen" -> driver.listen(words.get(2));
      case "begin-trace" -> (request = Request.begin(words.get(1))).traceparent();
      case "await" -> started.get();
      case "is-virtual" -> Thread.currentThread().toString().contains("Virtual") + "";
      default -> throw new IllegalArgumentException(words.get(0));
    };
  }

  private static Driver connect(String client, String pool, URI url) {
    return switch (client) {
      case "jedis" -> new JedisDriver(pool, url);
      case "lettuce" -> new LettuceDriver(pool, url);
      case "spring" -> new SpringDriver(pool, url);
      default -> throw new IllegalArgumentException(client);
    };
  }

  private void start(List<String> words) throws ReflectiveOperationException {
    started = new FutureTask<>(() -> answer(words));
    if (Runtime.version().feature() >= 21) {
      Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, started);
    } else {
      new Thread(started).start();
    }
  }
}
