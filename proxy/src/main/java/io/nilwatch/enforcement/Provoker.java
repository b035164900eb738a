package io.nilwatch.enforcement;

import io.nilwatch.command.Key;
import io.nilwatch.command.KeyPattern;
import io.nilwatch.command.Kind;
import io.nilwatch.guard.Admission;
import io.nilwatch.guard.Gate;
import io.nilwatch.history.Operation;
import io.nilwatch.history.Recorder;
import io.nilwatch.note.Site;
import io.nilwatch.rules.History;
import io.nilwatch.rules.Provoked;
import io.nilwatch.session.Session;
import io.nilwatch.session.Watch;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Under {@code check --provoke}, has the first guarded {@code EXEC} of each kind of loop get nil.
 */
public final class Provoker implements Gate {
  /** What all connections share. */
  public static final class Kinds {
    private static final int MAX_COMMANDS = 32;

    private record Nil(@Nullable Site site, long time) {}

    /** Each is a site, or else a list of commands and key patterns. */
    private final Set<Object> seen = new HashSet<>();

    /** By the first watched key. */
    private final Map<Key, Nil> awaitingRetry = new HashMap<>();

    private boolean paused;

    /** So that the next test has its loops provoked too, if it wants. */
    void startAfresh(boolean provoke) {
      paused = !provoke;
      seen.clear();
      awaitingRetry.clear();
    }

    /** A retry may come from another line, or send other commands, and still has to go through. */
    boolean provokes(Watch first, Stream<Operation> commands, long now) {
      Site site = first.note().site();
      Nil earlier = awaitingRetry.remove(first.key());
      boolean retry =
          earlier != null
              && now - earlier.time <= History.RECENT
              && (site == null || earlier.site == null || site.sharesFunctionWith(earlier.site));
      if (retry
          || paused
          || seen.size() == Provoked.MOST
          || !seen.add(site == null ? kindOf(commands) : site)) {
        return false;
      }
      awaitingRetry.put(first.key(), new Nil(site, now));
      return true;
    }

    private static List<String> kindOf(Stream<Operation> commands) {
      return commands
          .flatMap(
              it ->
                  it.keys().stream().map(key -> it.command().name() + KeyPattern.of(key).latin1()))
          .distinct()
          .limit(MAX_COMMANDS)
          .toList();
    }
  }

  private final Kinds kinds;
  private final Session session;
  private final Recorder recorder;

  /** For the {@code EXEC} that is being admitted, which may be asked about again. */
  private boolean decided;

  public Provoker(Kinds kinds, Session session, Recorder recorder) {
    this.kinds = kinds;
    this.session = session;
    this.recorder = recorder;
  }

  @Override
  public Admission admit(Incoming command, long now) {
    decided &= command.request().kind() == Kind.EXEC;
    if (command.request().kind() != Kind.EXEC || decided || session.isUnobserved()) {
      return Admission.FORWARD;
    }
    if (!session.backlog().isEmpty()) {
      return session.backlog().isWatchSent() ? Admission.WAIT : Admission.FORWARD;
    }
    decided = true;
    // A watch that another borrower left is reported anyway, and no retry of this code's is due.
    Watch first =
        session.watches().all().stream()
            .flatMap(window -> window.watches().stream())
            .filter(watch -> !watch.note().isOfOtherLease(session.noteOfMulti()))
            .findFirst()
            .orElse(null);
    if (first != null
        && session.isInMulti()
        && !session.hasFailedTransaction()
        && kinds.provokes(first, recorder.watchesAndQueued(), now)) {
      session.provoke();
    }
    return Admission.FORWARD;
  }
}
