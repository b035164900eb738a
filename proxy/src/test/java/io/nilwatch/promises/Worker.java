package io.nilwatch.promises;

import io.nilwatch.kit.RawClient;
import io.nilwatch.note.Notes;
import java.util.List;
import java.util.Random;

/**
 * A correct client, and a slow one. Beside each read-modify-write it queues an atomic twin of the
 * same change, so that a lost update leaves the two apart.
 */
final class Worker implements AutoCloseable {
  static final int COUNTERS = 6;
  static final int ACCOUNTS = 10;
  static final int LOCKS = 2;

  long commits;
  long nils;
  long refusals;

  private final RawClient client;
  private final Random random;

  private final boolean agent;
  private int lease;
  private int trace;

  Worker(int port, long seed, boolean agent) {
    this.agent = agent;
    client = agent ? Notes.probe(RawClient.connect(port)) : RawClient.connect(port);
    random = new Random(seed);
    if (random.nextBoolean()) {
      call("HELLO 3");
    }
  }

  static String counter(int number) {
    return Mode.DECLARED + "counter:" + number;
  }

  static String account(int number) {
    return Mode.DECLARED + "account:" + number;
  }

  void transact() {
    lease++;
    trace++;
    switch (random.nextInt(10)) {
      case 0 -> leak();
      case 1, 2, 3 -> count();
      case 4, 5, 6 -> transfer();
      default -> writeUnderLock();
    }
  }

  private void leak() {
    call("WATCH " + counter(random.nextInt(COUNTERS)));
    dawdle();
  }

  private void count() {
    String key = counter(random.nextInt(COUNTERS));
    long value = watchAndRead(key);
    dawdle();
    commit(List.of("SET " + key + " " + (value + 1), "INCR twin:" + key));
  }

  private void transfer() {
    int first = random.nextInt(ACCOUNTS);
    String from = account(first);
    String to = account((first + 1 + random.nextInt(ACCOUNTS - 1)) % ACCOUNTS);
    int amount = 1 + random.nextInt(1_000_000);
    long fromBalance = watchAndRead(from);
    dawdle();
    long toBalance = watchAndRead(to);
    dawdle();
    commit(
        List.of(
            "MSET " + from + " " + (fromBalance - amount) + " " + to + " " + (toBalance + amount),
            "DECRBY twin:" + from + " " + amount,
            "INCRBY twin:" + to + " " + amount));
  }

  /** The write never names the lock, so on the wire it looks like a leak and a later borrower. */
  private void writeUnderLock() {
    int lock = random.nextInt(LOCKS);
    if (random.nextBoolean()) {
      commit(List.of("INCR lock:" + lock, "RPUSH journal:" + lock + " taken"));
      return;
    }
    long owner = watchAndRead("lock:" + lock);
    dawdle();
    // It may return the connection and get it back, or begin a new trace, but not both.
    lease += lock;
    trace += 1 - lock;
    commit(List.of("RPUSH journal:" + lock + " " + owner));
  }

  private long watchAndRead(String key) {
    call("WATCH " + key);
    return number(call("GET " + key));
  }

  static long number(String bulkOrNil) {
    return bulkOrNil.matches("(\\$-1|_)\r\n") ? 0 : Long.parseLong(bulkOrNil.split("\r\n")[1]);
  }

  /** Mostly for about as long as it takes a window to linger; also not at all, or for longer. */
  private void dawdle() {
    int spread = random.nextInt(4) == 0 ? 80_000 : 18_000;
    Wire.sleepMicros(random.nextInt(4) == 0 ? 0 : 8_000 + random.nextInt(spread));
  }

  private void commit(List<String> commands) {
    call("MULTI");
    StringBuilder pipeline = new StringBuilder();
    commands.forEach(command -> pipeline.append(Line.parse(command).bytes()));
    client.sendRaw(pipeline + Line.parse("INCR commits").bytes() + Line.of("EXEC").bytes());
    List<String> replies = client.read(commands.size() + 2);
    String exec = replies.get(replies.size() - 1);
    if (exec.startsWith("*" + (commands.size() + 1) + "\r\n")) {
      commits++;
    } else if (exec.equals("*-1\r\n") || exec.equals("_\r\n")) {
      nils++;
    } else if (exec.startsWith("-EXECABORT")) {
      refusals++;
    } else {
      throw new AssertionError("The replies to " + commands + " were " + replies);
    }
  }

  /** Carries on under the same watch once the server is no longer busy. */
  private String call(String command) {
    String reply = send(command);
    while (reply.startsWith("-BUSY")) {
      Wire.sleepMicros(2_000);
      reply = send(command);
    }
    if (reply.startsWith("-")) {
      throw new AssertionError(command + " was answered with " + reply);
    }
    return reply;
  }

  private String send(String command) {
    return agent
        ? Notes.call(client, "l%d t%d work:1".formatted(lease, trace), command)
        : client.call(command.split(" "));
  }

  @Override
  public void close() {
    client.close();
  }
}
