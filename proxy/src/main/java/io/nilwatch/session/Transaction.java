package io.nilwatch.session;

import io.nilwatch.command.Kind;
import io.nilwatch.command.Request;
import io.nilwatch.note.Note;

/** The commands that a connection has queued, kept until {@code EXEC} shows what each one did. */
final class Transaction {
  private static final int MAX_KEPT = 4096;
  private static final int MAX_KEPT_BYTES = 1024 * 1024;

  private final RequestPool pool;
  private final RequestQueue queued;
  private Note note = Note.NONE;
  private boolean open;
  private boolean failed;
  private boolean uncountable;

  Transaction(RequestPool pool) {
    this.pool = pool;
    queued = new RequestQueue(pool);
  }

  void begin(Note ofMulti) {
    note = ofMulti;
    queued.clear();
    open = true;
  }

  /** Takes the request over. */
  void queue(Request request, boolean subscribed) {
    Kind kind = request.kind();
    uncountable |= kind.altersReplies() || (subscribed && kind == Kind.HELLO);
    // Redis refuses it. What a server that queues one will watch afterwards is anybody's guess.
    uncountable |= kind == Kind.WATCH;
    // From 7.2, Redis leaves a wrong password's error out of the commit's reply.
    uncountable |= Profile.isLogin(request);
    boolean crowded = pool.isCrowded() && (queued.isOverShare() || pool.isClosedToTransactions());
    boolean matters =
        (kind != Kind.PLAIN && !(queued.holdsAny() && pool.isOverfull()))
            || ((request.command().writes() || request.hasHiddenWrites()) && !crowded);
    // A read is kept only so that it can be named if it fails, and leaves most room to the writes.
    boolean named = !crowded && !queued.holdsAtLeast(MAX_KEPT / 8, MAX_KEPT_BYTES / 8);
    if ((matters || named) && !queued.holdsAtLeast(MAX_KEPT, MAX_KEPT_BYTES)) {
      queued.add(request);
    } else {
      uncountable |= kind.changesSession();
      queued.addCounted();
      queued.recycle(request);
    }
  }

  void fail() {
    failed = true;
  }

  /** The queued commands stay, for a commit's elements to be matched against. */
  void end(Outcome outcome) {
    open = false;
    failed = false;
    uncountable = false;
    if (outcome != Outcome.COMMITTED) {
      queued.clear();
    }
  }

  Note note() {
    return note;
  }

  RequestQueue queued() {
    return queued;
  }

  boolean isOpen() {
    return open;
  }

  boolean hasFailed() {
    return failed;
  }

  /** Whether the replies can no longer be followed once this transaction runs. */
  boolean isUncountable() {
    return uncountable;
  }
}
