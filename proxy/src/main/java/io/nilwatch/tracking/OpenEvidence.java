package io.nilwatch.tracking;

import io.nilwatch.command.Change;
import io.nilwatch.command.Fields;
import io.nilwatch.command.KeptFields;
import io.nilwatch.command.Key;
import io.nilwatch.command.Kind;
import io.nilwatch.command.Request;
import io.nilwatch.note.Site;
import io.nilwatch.resp.Header;
import io.nilwatch.session.Profile;
import io.nilwatch.session.Watch;
import io.nilwatch.session.WatchIndex;
import io.nilwatch.tracking.Evidence.Write;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The evidence on the watches in the index, in which passing writes and reports are noted. */
public final class OpenEvidence {

  private final WatchIndex index;
  private boolean anyHiddenWrite;
  private long hiddenWriteAt;

  public OpenEvidence(WatchIndex index) {
    this.index = index;
  }

  void forEachOn(Key key, Consumer<Evidence> action) {
    for (Watch at = index.latestOn(key); at != null; at = at.earlierOnKey()) {
      action.accept(Evidence.on(at));
    }
  }

  void forEach(Consumer<Evidence> action) {
    index.forEach(watch -> action.accept(Evidence.on(watch)));
  }

  public void onRan(
      Request request,
      Header reply,
      Profile writer,
      CommittedWatches watches,
      @Nullable Site site,
      long sentAt,
      long now) {
    if (index.isEmpty()) {
      return;
    }
    Kind kind = request.kind();
    if (kind == Kind.FLUSHDB || kind == Kind.FLUSHALL || kind == Kind.SWAPDB) {
      if (!reply.isError()) {
        int database = kind == Kind.FLUSHDB ? writer.database() : Watch.ANY_DATABASE;
        String name = request.command().name();
        Write write =
            new Write(
                writer.client(),
                name,
                database,
                Change.MAYBE,
                kind != Kind.SWAPDB,
                false,
                sentAt,
                now,
                site,
                request.note.trace(),
                Fields.UNKNOWN);
        forEach(evidence -> evidence.onWrite(write));
        forEach(evidence -> evidence.unreportable |= kind == Kind.SWAPDB);
      }
      return;
    }
    if (request.hasHiddenWrites() && !reply.isError()) {
      anyHiddenWrite = true;
      hiddenWriteAt = now;
    }
    if (request.command().writes() && index.namesWatchedKey(request)) {
      noteWrite(request, request.change(reply), writer, watches, site, sentAt, now);
    }
  }

  /** Whether a command through this proxy may since have written keys that it did not show. */
  boolean hasHiddenWriteSince(long time) {
    return anyHiddenWrite && hiddenWriteAt - time >= 0;
  }

  private void noteWrite(
      Request request,
      Change change,
      Profile writer,
      CommittedWatches watches,
      @Nullable Site site,
      long sentAt,
      long now) {
    if (change == Change.NO) {
      return;
    }
    String name = request.command().name();

    int database = request.mayWriteElsewhere() ? Watch.ANY_DATABASE : writer.database();
    for (int i = 0; i < request.keyCount(); i++) {
      Watch latest = request.mayWriteKey(i) ? index.latestOn(request, i) : null;
      if (latest != null) {
        Change ofKey = request.changeOfKey(i, change);
        boolean watched = watches.include(request, i, sentAt);
        Write write =
            new Write(
                writer.client(),
                name,
                database,
                ofKey,
                false,
                watched,
                sentAt,
                now,
                site,
                request.note.trace(),
                KeptFields.of(request));
        for (Watch at = latest; at != null; at = at.earlierOnKey()) {
          Evidence.on(at).onWrite(write);
        }
      }
    }
  }
}
