package io.nilwatch.attribution;

import io.nilwatch.command.Change;
import io.nilwatch.command.Kind;
import io.nilwatch.command.Request;
import io.nilwatch.resp.Header;
import io.nilwatch.session.Outcome;
import io.nilwatch.session.Profile;
import io.nilwatch.session.Session;
import io.nilwatch.session.SessionListener;
import io.nilwatch.session.Window;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Notes one connection's writes in the {@link RecentWrites}. */
public final class WriteRecorder implements SessionListener {
  private static final long MAX_PAUSE = RetryLoop.MAX_PAUSE.toNanos();

  private final CommittedWatches committed = new CommittedWatches();
  private final RecentWrites writes;
  private final Session session;
  private final Supplier<ServerId> server;
  private RecentWrites.@Nullable Source source;
  private long sourceNumber;

  /** From {@code ECHO}. It covers the next write, with all that was sent together with it. */
  private @Nullable String traceparent;

  private long tracedAt;
  private boolean traceUsed;

  private WriteRecorder(RecentWrites writes, Session session, Supplier<ServerId> server) {
    this.writes = writes;
    this.session = session;
    this.server = server;
  }

  public static WriteRecorder attach(
      RecentWrites writes, Session session, Supplier<ServerId> server) {
    WriteRecorder recorder = new WriteRecorder(writes, session, server);
    session.addListener(recorder);
    return recorder;
  }

  @Override
  public void onRan(Request request, Header reply, long sentAt, long now) {
    if (request.command().writes()) {
      Change change = request.change(reply);
      if (change != Change.NO) {
        writes.add(request, change, committed, sourceAt(sentAt), sentAt, now);
      }
    } else if (request.kind() == Kind.ECHO) {
      String echoed = RetryLoop.traceparentIn(request);
      if (echoed != null) {
        traceparent = echoed;
        tracedAt = now;
        traceUsed = false;
      }
    }
  }

  /** For a request that is deep in a pipeline, or on a connection that is only forwarded. */
  public void onSentUnfollowed(Request request, long now) {
    if (request.command().writes()) {
      writes.addUnrecorded(now);
    }
  }

  /** A retry loop stays in its trace for as long as it lasts. */
  @Override
  public void onTransactionEnded(Outcome outcome, @Nullable Window guilty, long sentAt, long now) {
    Window live = session.watches().live();
    committed.onTransactionEnded(outcome, live, sentAt);
    if (traceparent != null
        && !traceUsed
        && live != null
        && live.openedAt() - tracedAt <= MAX_PAUSE) {
      tracedAt = now;
    }
  }

  @SuppressWarnings("ReferenceEquality")
  private long sourceAt(long sentAt) {
    if (traceparent != null) {
      boolean covered = traceUsed ? sentAt == tracedAt : sentAt - tracedAt <= MAX_PAUSE;
      traceparent = covered ? traceparent : null;
      tracedAt = sentAt;
      traceUsed = true;
    }
    Profile profile = session.profile();
    RecentWrites.Source known = source;
    if (known == null
        || known.client() != profile.client()
        || known.database() != profile.database()
        || known.traceparent() != traceparent
        || !writes.isFresh(sourceNumber)) {
      known = new RecentWrites.Source(profile.client(), profile.database(), server, traceparent);
      source = known;
      sourceNumber = writes.addSource(known);
    }
    return sourceNumber;
  }
}
