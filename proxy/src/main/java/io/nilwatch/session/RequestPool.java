package io.nilwatch.session;

import io.nilwatch.command.Command;
import io.nilwatch.command.Request;
import java.util.ArrayDeque;

/** Spare requests, shared by all connections so that an idle one holds none. */
public final class RequestPool {
  private static final int MAX_SPARE = 4096;
  private static final int CROWDED = 16 * 1024;

  private final ArrayDeque<Request> spare = new ArrayDeque<>();
  private int inUse;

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
    return inUse > CROWDED;
  }
}
