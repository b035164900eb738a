package io.nilwatch.faults;

import static io.nilwatch.Rig.NIL;
import static io.nilwatch.Rig.OK;
import static io.nilwatch.Rig.QUEUED;
import static io.nilwatch.Rig.patiently;
import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.kit.RawClient;
import java.io.UncheckedIOException;
import java.net.SocketTimeoutException;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * Correct clients that raise counters by compare-and-set, often slowly enough to be released. Each
 * commit also runs an INCR of a twin key, so a lost update shows as a difference between the two. A
 * reply that does not fit its request, or none in 20 seconds, fails the test.
 */
final class Counters implements AutoCloseable {
  static final String DROPPED = "dropped";
  private static final int CLIENTS = 6;
  private static final int KEYS = 3;
  private static final String ERROR = "-(BUSY|LOADING|OOM|EXECABORT|ERR max number).*";

  volatile int port;
  private final Set<String> troubles = ConcurrentHashMap.newKeySet();
  private final AtomicIntegerArray commits = new AtomicIntegerArray(CLIENTS);
  private final AtomicLong serial = new AtomicLong();
  private final List<CompletableFuture<Void>> clients;
  private volatile boolean over;

  Counters(int port) {
    this.port = port;
    clients =
        IntStream.range(0, CLIENTS)
            .mapToObj(
                i -> CompletableFuture.runAsync(() -> work(i), task -> new Thread(task).start()))
            .toList();
    awaitProgress();
  }

  /** Waits until every client has committed again. */
  void awaitProgress() {
    int[] before = IntStream.range(0, CLIENTS).map(commits::get).toArray();
    patiently()
        .until(
            () ->
                isWell()
                    && IntStream.range(0, CLIENTS).allMatch(i -> commits.get(i) > before[i] + 2));
  }

  /** Whether a client has been {@link #DROPPED}, or got an error with this code. */
  boolean hasSeen(String trouble) {
    return isWell() && troubles.contains(trouble);
  }

  private boolean isWell() {
    clients.forEach(client -> client.getNow(null));
    return true;
  }

  /** Stops, and returns how many commits Redis has beyond those that the clients were told of. */
  long assertNoUpdateIsLost(RawClient direct) {
    close();
    long total = 0;
    for (int key = 0; key < KEYS; key++) {
      List<String> pair = direct.call("MGET", "counter:" + key, "twin:" + key).lines().toList();
      assertThat(pair.get(2)).as("counter %d against its twin", key).isEqualTo(pair.get(4));
      total += Long.parseLong(pair.get(2));
    }
    return total - IntStream.range(0, CLIENTS).map(commits::get).sum();
  }

  private void work(int number) {
    Random random = new Random(number);
    while (!over) {
      try (RawClient client = RawClient.connect(port)) {
        while (!over) {
          if (attempt(client, number % KEYS, random)) {
            commits.incrementAndGet(number);
          }
          pause(random.nextInt(8));
        }
      } catch (UncheckedIOException e) {
        if (e.getCause() instanceof SocketTimeoutException) {
          throw e;
        }
        troubles.add(DROPPED);
        pause(20);
      }
    }
  }

  private boolean attempt(RawClient client, int key, Random random) {
    String counter = "counter:" + key;
    String mark = "mark" + serial.incrementAndGet();
    String echo = Pattern.quote("$" + mark.length() + "\r\n" + mark + "\r\n");
    if (!fits(client.call("ECHO", mark), echo)
        || !fits(client.call("WATCH", counter), Pattern.quote(OK))) {
      return false;
    }
    String value = client.call("GET", counter);
    if (!fits(value, "\\$(-1|\\d+\r\n\\d+)\r\n")) {
      return false;
    }
    long next = value.startsWith("$-1") ? 1 : Long.parseLong(value.split("\r\n")[1]) + 1;
    pause(random.nextInt(3) == 0 ? 25 : 0);
    if (!fits(client.call("MULTI"), Pattern.quote(OK))) {
      return false;
    }
    client.sendRaw(
        RawClient.encode("SET", counter, "" + next)
            + RawClient.encode("INCR", "twin:" + key)
            + RawClient.encode("ECHO", mark)
            + RawClient.encode("EXEC"));
    client.read(3).forEach(reply -> fits(reply, Pattern.quote(QUEUED)));
    String exec = client.read();
    return !exec.equals(NIL) && fits(exec, "\\*3\r\n\\+OK\r\n:" + next + "\r\n" + echo);
  }

  /** False for an error that a fault explains. */
  private boolean fits(String reply, String expected) {
    if (reply.strip().matches(ERROR)) {
      troubles.add(reply.substring(1, reply.indexOf(' ')));
      return false;
    }
    assertThat(reply).matches(expected);
    return true;
  }

  private static void pause(int millis) {
    LockSupport.parkNanos(millis * 1_000_000L);
  }

  @Override
  public void close() {
    over = true;
    clients.forEach(CompletableFuture::join);
  }
}
