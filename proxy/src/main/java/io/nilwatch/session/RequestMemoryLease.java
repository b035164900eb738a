package io.nilwatch.session;

import io.nilwatch.command.Request;

/** The memory for the keys of the command that a connection is in the middle of sending. */
public final class RequestMemoryLease {
  private static final int FREE_BYTES = 4096;

  private final RequestPool pool;
  private int spent;

  public RequestMemoryLease(RequestPool pool) {
    this.pool = pool;
  }

  /** Counts what the request holds by now, or makes it let go. */
  public void cover(Request request) {
    int held = request.heldBytes();
    if (held <= FREE_BYTES) {
      return;
    }
    end();
    if (pool.watchBudget().hasPlenty() && !pool.isOverfull()) {
      spent = held;
      pool.watchBudget().spend(held);
    } else {
      request.forgetKeys();
    }
  }

  public void end() {
    pool.watchBudget().refund(spent);
    spent = 0;
  }
}
