package io.nilwatch.junit;

import java.io.IOException;
import java.net.ConnectException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The one proxy that a JVM has for a Redis, and the tests that are using it. Traffic does not say
 * which test sent it, so it is judged only when no test is running.
 */
final class SharedProxy {
  private static final int MOST_NAMES = 20;
  private static final int CONNECT_MILLIS = 1000;
  private static final Map<Key, SharedProxy> ALL = new ConcurrentHashMap<>();

  record Key(String host, int port, List<String> flags) {
    String upstream() {
      return (host.contains(":") ? "[" + host + "]" : host) + ":" + port;
    }

    boolean isRedisGone() {
      try (Socket socket = new Socket()) {
        socket.connect(new InetSocketAddress(host, port), CONNECT_MILLIS);
        return false;
      } catch (IOException e) {
        return e instanceof ConnectException;
      }
    }
  }

  private final ProxyProcess process;

  /** The first few tests that have begun since the last verdict. */
  private final List<String> names = new ArrayList<>();

  private int running;
  private boolean anyFailed;
  private boolean closed;

  private SharedProxy(ProxyProcess process) {
    this.process = process;
  }

  static Optional<SharedProxy> find(Key key) {
    return Optional.ofNullable(ALL.get(key));
  }

  static synchronized SharedProxy of(Key key) {
    if (!ALL.containsKey(key)) {
      // A suite with a container for each class would otherwise pile up proxies.
      ALL.entrySet().removeIf(it -> it.getKey().isRedisGone() && it.getValue().closeIfIdle());
    }
    return ALL.computeIfAbsent(
        key, any -> new SharedProxy(new ProxyProcess(key.upstream(), key.flags)));
  }

  int port() {
    return process.port();
  }

  /** Returns the verdict on what came before the test. */
  synchronized Verdict begin(String name, Choices choices) {
    Verdict before =
        isIdle() ? process.settle(choices.provoke(), false, choices.failOn()) : Verdict.NONE;
    running++;
    if (names.size() < MOST_NAMES) {
      names.add(name);
    }
    return before;
  }

  /** Of tests that overlap, the last to end gets the verdict on all of them. */
  synchronized Verdict end(Choices choices, boolean failed) {
    anyFailed |= failed;
    if (--running > 0) {
      return Verdict.NONE;
    }
    Verdict verdict = settleIfIdle(choices);
    List<String> overlapped = List.copyOf(names);
    names.clear();
    anyFailed = false;
    return overlapped.size() == 1
        ? verdict
        : verdict.under(
            "These tests ran at the same time, so this may come from any of them: %s%s."
                .formatted(
                    String.join(", ", overlapped),
                    overlapped.size() == MOST_NAMES ? ", and any that began later" : ""));
  }

  synchronized Verdict settleIfIdle(Choices choices) {
    return isIdle() ? process.settle(false, anyFailed, choices.failOn()) : Verdict.NONE;
  }

  private boolean isIdle() {
    return running == 0 && !closed;
  }

  private synchronized boolean closeIfIdle() {
    if (isIdle()) {
      closed = true;
      process.close();
    }
    return closed;
  }
}
