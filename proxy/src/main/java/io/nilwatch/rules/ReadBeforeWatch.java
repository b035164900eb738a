package io.nilwatch.rules;

import io.nilwatch.command.Key;
import io.nilwatch.command.Request;
import io.nilwatch.resp.Header;
import io.nilwatch.rules.Finding.Step;
import io.nilwatch.session.Watch;
import java.util.ArrayList;
import java.util.List;

/**
 * A watch guards only what is read after it. Some libraries do that read on another connection, so
 * a read on any counts.
 */
final class ReadBeforeWatch extends RuleCheck
    implements Hook.WatchSent, Hook.WatchEndedWhenAlert, Hook.RanWhenAlert, Hook.QueuedWhenAlert {
  private static final String FIX = "Send WATCH first and read the key after it, on every attempt.";
  private static final String INDEPENDENT =
      "What is written may not depend on that read, or the key may be read again without passing"
          + " this proxy.";

  private record Suspect(Watch watch, String read, int mark) {}

  private final List<Suspect> suspects = new ArrayList<>(0);

  ReadBeforeWatch(RuleContext context) {
    super(Rule.READ_BEFORE_WATCH, context);
  }

  @Override
  public void onWatchSent(List<Watch> watches) {
    for (int i = 0; i < watches.size() && suspects.size() < MAX_KEYS; i++) {
      Key key = watches.get(i).key();
      RecentReads.Read read = context.reads.latestOf(key);
      if (read != null && isRecent(read.sentAt())) {
        suspects.add(new Suspect(watches.get(i), read.command(), context.shared.rereads.mark(key)));
        setAlert(true);
      }
    }
  }

  /** A second watch on a key ends at once, so a read between the two is no suspect. */
  @Override
  public void onWatchEnded(Watch watch) {
    suspects.removeIf(suspect -> suspect.watch.equals(watch));
    setAlert(!suspects.isEmpty());
  }

  @Override
  public void onRan(Request request, Header reply) {
    if (request.hasHiddenKeys()) {
      suspects.clear();
    }
  }

  @Override
  public void onQueued(Request request) {
    for (int i = suspects.size() - 1; i >= 0; i--) {
      Watch watch = suspects.get(i).watch;
      if (watch.isAccepted() && writes(request, watch.key())) {
        onWritten(suspects.remove(i), request);
      }
    }
  }

  private void onWritten(Suspect suspect, Request write) {
    Key key = suspect.watch.key();
    if (!context.shared.rereads.isReadSince(key, suspect.mark)) {
      report(
          key,
          FIX,
          INDEPENDENT,
          false,
          Step.of(suspect.read, key),
          Step.of("WATCH", key),
          Step.MULTI,
          Step.of(write.command().name(), key));
    }
  }
}
