package io.nilwatch.session;

import io.nilwatch.command.Command;
import io.nilwatch.command.Request;
import java.util.ArrayDeque;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Requests in the order that they were sent. Those of no interest are only counted, so a pipeline
 * of any length takes little memory.
 */
final class RequestQueue {
  private static final Request UNREMARKABLE = new Request();
  private static final int INITIAL_RUNS = 8;
  private static final int RUNS_WORTH_KEEPING = 2048;
  private static final int SHARE_OF_REQUESTS = 32;
  private static final int SHARE_OF_BYTES = 4096;

  static {
    UNREMARKABLE.become(Command.UNREMARKABLE);
  }

  private final RequestPool pool;
  private ArrayDeque<Request> kept = new ArrayDeque<>(INITIAL_RUNS - 1);

  /** A ring: how many counted requests come before each kept one, and after the last. */
  private long[] runs = new long[INITIAL_RUNS];

  private int firstRun;
  private long keptBytes;

  RequestQueue(RequestPool pool) {
    this.pool = pool;
  }

  /** Takes the request over. */
  void add(Request request) {
    if (request == UNREMARKABLE) {
      addCounted();
      return;
    }
    if (kept.size() + 2 > runs.length) {
      long[] larger = new long[2 * runs.length];
      for (int i = 0; i < runs.length; i++) {
        larger[i] = runs[run(i)];
      }
      runs = larger;
      firstRun = 0;
    }
    kept.addLast(request);
    weigh(request.sizeInBytes());
  }

  private void weigh(int bytes) {
    keptBytes += bytes;
    pool.queuedBytes += bytes;
  }

  void addCounted() {
    runs[run(kept.size())]++;
  }

  private int run(int index) {
    return (firstRun + index) & (runs.length - 1);
  }

  boolean isEmpty() {
    return runs[firstRun] == 0 && kept.isEmpty();
  }

  Request first() {
    return runs[firstRun] > 0 ? UNREMARKABLE : kept.getFirst();
  }

  /** The caller passes the result on to {@link #add} or {@link #recycle}. */
  Request removeFirst() {
    if (runs[firstRun] > 0) {
      runs[firstRun]--;
      return UNREMARKABLE;
    }
    firstRun = run(1);
    Request request = kept.removeFirst();
    weigh(-request.sizeInBytes());
    if (runs.length > RUNS_WORTH_KEEPING && kept.isEmpty()) {
      shrink();
    }
    return request;
  }

  private void shrink() {
    long counted = runs[firstRun];
    kept = new ArrayDeque<>(INITIAL_RUNS - 1);
    runs = new long[INITIAL_RUNS];
    firstRun = 0;
    runs[0] = counted;
  }

  void recycle(Request request) {
    if (request != UNREMARKABLE) {
      pool.giveBack(request);
    }
  }

  void clear() {
    runs[firstRun] = 0;
    while (!kept.isEmpty()) {
      recycle(removeFirst());
      runs[firstRun] = 0;
    }
  }

  /** Whether this holds more than every connection can be allowed at once. */
  boolean isOverShare() {
    return holdsAtLeast(SHARE_OF_REQUESTS, SHARE_OF_BYTES);
  }

  boolean holdsAtLeast(int requests, int bytes) {
    return kept.size() >= requests || keptBytes >= bytes;
  }

  @Nullable Request firstKept(Predicate<Request> test) {
    for (Request request : kept) {
      if (test.test(request)) {
        return request;
      }
    }
    return null;
  }
}
