package io.nilwatch.rules;

import io.nilwatch.command.Key;
import io.nilwatch.command.Kind;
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

  private record Suspect(Watch watch, String read, long readsBefore) {}

  private final List<Suspect> suspects = new ArrayList<>(0);

  ReadBeforeWatch(RuleContext context) {
    super(Rule.READ_BEFORE_WATCH, context);
  }

  @Override
  public void onWatchSent(List<Watch> watches) {
    for (int i = 0; i < watches.size() && suspects.size() < MAX_KEYS; i++) {
      Watch watch = watches.get(i);
      RecentReads.Read read = context.reads.latestOf(watch.key());
      if (read != null && isRecent(read.sentAt())) {
        suspects.add(new Suspect(watch, read.command(), context.shared.watchedKeys.readsOf(watch)));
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
    } else if (request.kind() == Kind.MULTI) {
      suspects.removeIf(this::mayBeReread);
    }
  }

  private boolean mayBeReread(Suspect suspect) {
    return suspect.readsBefore < 0
        || context.shared.watchedKeys.readsOf(suspect.watch) != suspect.readsBefore;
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
