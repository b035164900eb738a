package io.nilwatch.attribution;

import io.nilwatch.command.Change;
import io.nilwatch.command.Request;
import io.nilwatch.resp.Header;
import io.nilwatch.session.CommandListener;
import io.nilwatch.session.Outcome;
import io.nilwatch.session.Profile;
import io.nilwatch.session.Session;
import io.nilwatch.session.Window;
import io.nilwatch.tracking.CommittedWatches;
import io.nilwatch.tracking.TransactionNotes;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Notes one connection's writes in the {@link RecentWrites}. */
public final class WriteRecorder extends CommandListener {
  private final CommittedWatches committed = new CommittedWatches();
  private final RecentWrites writes;
  private final Session session;
  private final EchoedTraceparent echoed;
  private final TransactionNotes notes;
  private final Supplier<ServerId> server;
  private RecentWrites.@Nullable Source source;
  private long sourceNumber;

  private WriteRecorder(
      RecentWrites writes,
      Session session,
      EchoedTraceparent echoed,
      TransactionNotes notes,
      Supplier<ServerId> server) {
    this.notes = notes;
    this.writes = writes;
    this.session = session;
    this.echoed = echoed;
    this.server = server;
  }

  public static WriteRecorder attach(
      RecentWrites writes,
      Session session,
      EchoedTraceparent echoed,
      TransactionNotes notes,
      Supplier<ServerId> server) {
    WriteRecorder recorder = new WriteRecorder(writes, session, echoed, notes, server);
    session.addListener(recorder);
    return recorder;
  }

  @Override
  public void onRan(Request request, Header reply, long sentAt, long now) {
    if (request.command().writes()) {
      Change change = request.change(reply);
      if (change != Change.NO) {
        String echo = echoed.forWrite(sentAt);
        String trace = request.note.trace() == null ? echo : request.note.trace();
        writes.add(request, change, committed, source(), trace, notes.siteOf(request), sentAt, now);
      }
    }
  }

  /** For a request that is deep in a pipeline, or on a connection that is only forwarded. */
  public void onSentUnfollowed(Request request, long now) {
    if (request.command().writes()) {
      writes.addUnrecorded(now);
    }
  }

  @Override
  public void onTransactionEnded(Outcome outcome, @Nullable Window guilty, long sentAt, long now) {
    committed.onTransactionEnded(outcome, session.watches().live(), sentAt);
  }

  @SuppressWarnings("ReferenceEquality")
  private long source() {
    Profile profile = session.profile();
    RecentWrites.Source known = source;
    if (known == null
        || known.client() != profile.client()
        || known.database() != profile.database()
        || !writes.isFresh(sourceNumber)) {
      known = new RecentWrites.Source(profile.client(), profile.database(), server);
      source = known;
      sourceNumber = writes.addSource(known);
    }
    return sourceNumber;
  }
}
