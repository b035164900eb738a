package io.nilwatch.session;

import io.nilwatch.command.Command;
import io.nilwatch.command.Kind;
import io.nilwatch.command.Request;
import java.util.function.Predicate;

/** The requests that have gone to the server and are not answered yet. */
public final class Backlog {
  private static final int CROWDED_REQUESTS = 1024;
  private static final int CROWDED_BYTES = 256 * 1024;
  private static final int FULL_REQUESTS = 4096;
  private static final int FULL_BYTES = 2 * 1024 * 1024;

  private final RequestPool pool;
  private final RequestQueue queue;
  private final Predicate<Request> namesWatchedKey;
  private long size;
  private int notPlain;
  private int sessionChanges;
  private int blocking;
  private int watches;
  private int injected;
  private boolean multiSent;
  private boolean watchSent;

  Backlog(RequestPool pool, Predicate<Request> namesWatchedKey) {
    this.pool = pool;
    this.queue = new RequestQueue(pool);
    this.namesWatchedKey = namesWatchedKey;
  }

  /** Takes the request over, unless it returns false because counting it is enough. */
  boolean add(Request request) {
    size++;
    if (!isWorthKeeping(request)) {
      queue.addCounted();
      return false;
    }
    queue.add(request);
    tally(request, 1);
    switch (request.kind()) {
      case MULTI -> multiSent = true;
      case WATCH -> watchSent = true;
      case UNWATCH -> watchSent &= multiSent;
      case EXEC, DISCARD, RESET -> {
        watchSent &= !multiSent && request.kind() != Kind.RESET;
        multiSent = false;
      }
      default -> {}
    }
    return true;
  }

  private boolean isWorthKeeping(Request request) {
    Kind kind = request.kind();
    if ((kind != Kind.PLAIN && kind != Kind.ECHO) || request.command().isBlocking()) {
      return true;
    }
    boolean keyless =
        request.keyCount() == 0 && !request.hasHiddenKeys() && request.details == null;
    if (kind == Kind.PLAIN && keyless && !multiSent) {
      return false;
    }
    boolean crowded = pool.isCrowded() || queue.holdsAtLeast(CROWDED_REQUESTS, CROWDED_BYTES);
    return !crowded || multiSent || namesWatchedKey.test(request);
  }

  void addInjected(int count) {
    for (int i = 0; i < count; i++) {
      Request request = pool.take();
      request.become(Command.INJECTED);
      add(request);
    }
  }

  private void tally(Request request, int step) {
    Kind kind = request.kind();
    if (kind != Kind.PLAIN) {
      notPlain += step;
      sessionChanges += kind.changesSession() ? step : 0;
      watches += kind == Kind.WATCH ? step : 0;
      injected += kind == Kind.INJECTED ? step : 0;
    }
    blocking += request.command().isBlocking() ? step : 0;
  }

  Request first() {
    return queue.first();
  }

  boolean isFirstUnremarkable() {
    if (size == 0) {
      return false;
    }
    Request first = queue.first();
    return first.kind() == Kind.PLAIN && first.details == null && !namesWatchedKey.test(first);
  }

  boolean hasMoreThanPlain() {
    return notPlain > 0;
  }

  Request removeFirst() {
    Request request = queue.removeFirst();
    size--;
    tally(request, -1);
    return request;
  }

  void recycle(Request request) {
    queue.recycle(request);
  }

  void clear() {
    while (!isEmpty()) {
      recycle(removeFirst());
    }
  }

  public boolean isEmpty() {
    return size == 0;
  }

  public long size() {
    return size;
  }

  /** Whether more requests have to wait for replies first. */
  public boolean isFull() {
    return queue.isOverShare()
        ? pool.isOverfull() || queue.holdsAtLeast(FULL_REQUESTS, FULL_BYTES)
        : queue.holdsAny() && pool.isExhausted();
  }

  /** Whether the session may be in another state by the time the next request runs. */
  public boolean changesSession() {
    return sessionChanges > 0;
  }

  public boolean changesMoreThanWatches() {
    return sessionChanges > watches;
  }

  public boolean mayBeBlocked() {
    return blocking > 0;
  }

  public boolean hasWatch() {
    return watches > 0;
  }

  public boolean hasInjected() {
    return injected > 0;
  }

  public boolean hasClientRequests() {
    return size > injected;
  }

  /** Whether the client believes itself inside {@code MULTI}, whatever the server will answer. */
  public boolean isMultiSent() {
    return multiSent;
  }

  /** Whether the client believes that it has a watch. */
  public boolean isWatchSent() {
    return watchSent;
  }

  /** The client's {@code EXEC} was dropped, so it never came through {@link #add}. */
  void onExecReplaced() {
    multiSent = false;
    watchSent = false;
  }

  public boolean anyNames(Window window) {
    return queue.firstKept(window::isNamedBy) != null;
  }
}
