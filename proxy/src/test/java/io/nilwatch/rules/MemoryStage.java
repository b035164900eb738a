package io.nilwatch.rules;

import io.nilwatch.engine.MemoryConnection;
import io.nilwatch.engine.MemoryProxy;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Plays programs as {@link Stage} does, on a manual clock, for the verdicts that wait. A lone
 * {@code ~} is a pause past release-after, and {@code 10x} before a step repeats it.
 */
final class MemoryStage {
  private final Map<String, MemoryConnection> clients = new HashMap<>();
  private final MemoryProxy proxy;

  MemoryStage(MemoryProxy proxy) {
    this.proxy = proxy;
  }

  void play(String program) {
    for (String step : program.strip().split("; ")) {
      if (step.equals("~")) {
        proxy.pass(MemoryProxy.RELEASE_AFTER.multipliedBy(2));
      } else if (step.startsWith("10x ")) {
        Collections.nCopies(10, step.substring("10x ".length())).forEach(this::play);
      } else if (step.startsWith("X ")) {
        proxy.redis.write(step.split(" ")[2]);
      } else {
        perform(
            clients.computeIfAbsent(step.substring(0, 1), any -> proxy.connect()),
            step.substring(2));
      }
    }
  }

  private void perform(MemoryConnection client, String what) {
    if (what.equals("drops")) {
      client.engine.onClientClosed();
      proxy.serve();
    } else if (what.startsWith("PIPE ")) {
      client.call(what.substring("PIPE ".length()));
    } else {
      Stream.of(what.replaceFirst("^TX (.*)", "MULTI, $1, EXEC").split(", ")).forEach(client::call);
    }
  }

  /** Each sighting so far: rule and key, and a question mark if it is only possible. */
  List<String> summary() {
    return proxy.reported(Finding.class).stream()
        .map(one -> one.rule().id() + " " + one.key().latin1() + (one.isPossible() ? "?" : ""))
        .toList();
  }
}
