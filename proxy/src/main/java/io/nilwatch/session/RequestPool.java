package io.nilwatch.session;

import io.nilwatch.command.Command;
import io.nilwatch.command.Request;
import io.nilwatch.memory.Memory;
import java.util.ArrayDeque;

/** What all sessions share: spare requests, so that an idle one holds none, and memory limits. */
public final class RequestPool {
  private static final int MAX_SPARE = 4096;
  private static final int CROWDED = 16 * 1024;
  private static final int CROWDED_BYTES = 2 * 1024 * 1024;

  private final ArrayDeque<Request> spare = new ArrayDeque<>();
  private final Budget watchBudget;
  private int inUse;

  /** The arguments of the requests in every queue. */
  long queuedBytes;

  public RequestPool() {
    watchBudget = Budget.ofHeap(Memory.HEAP);
  }

  public RequestPool(long bytesForWatches) {
    watchBudget = new Budget(Long.MAX_VALUE / 2, bytesForWatches);
  }

  public Budget watchBudget() {
    return watchBudget;
  }

  public Request take() {
    inUse++;
    Request request = spare.pollLast();
    return request == null ? new Request() : request;
  }

  public void giveBack(Request request) {
    inUse--;
    if (spare.size() < MAX_SPARE) {
      request.become(Command.UNREMARKABLE);
      spare.addLast(request);
    }
  }

  /** Whether so many are in flight that only the ones that matter should be kept. */
  boolean isCrowded() {
    return isPast(1);
  }

  /** Whether transactions, which may stay open for ever, have to leave the rest to pipelines. */
  boolean isClosedToTransactions() {
    return isPast(2);
  }

  /** Whether even those that matter are too many, so that deep pipelines have to wait. */
  boolean isOverfull() {
    return isPast(3);
  }

  /** Whether so many connections have their share that each has to make do with one request. */
  boolean isExhausted() {
    return isPast(4);
  }

  private boolean isPast(int times) {
    return inUse > times * CROWDED || queuedBytes > (long) times * CROWDED_BYTES;
  }
}
