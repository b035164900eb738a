package io.nilwatch.lab.soak;

import io.nilwatch.kit.RawClient;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicLong;

/** Clients that never use a connection, a user, a name or a key for long. */
final class Churn {
  static final String COUNTER = "counter";
  private static final int CONNECTIONS_PER_USER = 20;
  private static final String PASSWORD = "soak";

  final AtomicLong connections = new AtomicLong();
  final AtomicLong increments = new AtomicLong();
  private final AtomicLong names = new AtomicLong();
  private final RawClient outsider;
  private final int proxyPort;

  /** The outsider is connected straight to Redis. */
  Churn(RawClient outsider, int proxyPort) {
    this.outsider = outsider;
    this.proxyPort = proxyPort;
  }

  /** One connection's life. {@code pause} is called between its steps. */
  void visit(SplittableRandom random, Runnable pause) {
    String user = "user" + connections.getAndIncrement() / CONNECTIONS_PER_USER;
    outside("ACL", "SETUSER", user, "on", ">" + PASSWORD, "~*", "&*", "+@all");
    try (RawClient client = RawClient.connect(proxyPort)) {
      String protocol = random.nextBoolean() ? "2" : "3";
      client.call("HELLO", protocol, "AUTH", user, PASSWORD, "SETNAME", freshName());
      for (int steps = random.nextInt(40); steps > 0; steps--) {
        step(client, random);
        pause.run();
      }
      leave(client, random);
    }
  }

  private void step(RawClient client, SplittableRandom random) {
    switch (random.nextInt(10)) {
      case 0, 1, 2 -> increment(client);
      case 3, 4 -> conflict(client, random);
      case 5 -> client.text("WATCH", (random.nextBoolean() ? "cart:" : "lock:") + freshName());
      case 6 -> pipeline(client);
      case 7 -> {
        String key = freshName();
        client.text("SET", key, "v".repeat(random.nextInt(200_000)), "EX", "5");
        client.call("GETDEL", key);
      }
      default -> client.call("GET", freshName());
    }
  }

  private void increment(RawClient client) {
    String reply;
    do {
      client.text("WATCH", COUNTER);
      long next = Long.parseLong(client.text("GET", COUNTER)) + 1;
      reply = transaction(client, COUNTER, "" + next, "KEEPTTL");
    } while (!reply.startsWith("*1"));
    increments.incrementAndGet();
  }

  private void conflict(RawClient client, SplittableRandom random) {
    String key = freshName() + ":item";
    client.text("ECHO", "00-%032x-%016x-01".formatted(random.nextLong(), random.nextLong()));
    client.text("WATCH", key, freshName());
    if (random.nextBoolean()) {
      outside("SET", key, "theirs", "EX", "5");
    } else {
      client.text("SET", key, "own", "EX", "5");
    }
    if (transaction(client, key, "mine", "GET").startsWith("*1")) {
      throw new IllegalStateException("A transaction committed over a change to " + key);
    }
  }

  private static String transaction(RawClient client, String key, String value, String option) {
    client.text("MULTI");
    client.text("SET", key, value, option);
    return client.call("EXEC");
  }

  private void pipeline(RawClient client) {
    StringBuilder commands = new StringBuilder();
    for (int i = 0; i < 50; i++) {
      commands.append(RawClient.encode("SET", freshName(), "v", "EX", "5"));
    }
    client.sendRaw(commands.toString());
    client.read(50);
  }

  /** Most clients leave something unfinished. */
  private void leave(RawClient client, SplittableRandom random) {
    switch (random.nextInt(6)) {
      case 0 -> client.call("WATCH", freshName());
      case 1 -> client.call("MULTI");
      case 2 -> client.call("SUBSCRIBE", freshName());
      case 3 -> client.send("BLPOP", freshName(), "0");
      case 4 -> client.sendRaw("*3\r\n$3\r\nSET\r\n$1\r\nk\r\n$100\r\nhalf");
      default -> client.call("QUIT");
    }
  }

  private synchronized void outside(String... command) {
    outsider.text(command);
  }

  /** Letters only, so that each name is also a key pattern of its own. */
  private String freshName() {
    StringBuilder name = new StringBuilder();
    for (long rest = names.incrementAndGet(); rest > 0; rest /= 20) {
      name.append((char) ('g' + rest % 20));
    }
    return name.toString();
  }
}
