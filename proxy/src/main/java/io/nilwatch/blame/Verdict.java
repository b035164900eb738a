package io.nilwatch.blame;

import io.nilwatch.blame.Evidence.Presence;
import io.nilwatch.blame.Evidence.Write;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Weighs the evidence on an aborted window. A key is confirmed in only three ways:
 *
 * <ul>
 *   <li>it is the window's only key;
 *   <li>a change to it is known to lie between the {@code WATCH} and the {@code EXEC};
 *   <li>every other key is known not to have changed.
 * </ul>
 */
record Verdict(
    @Nullable Evidence culprit, Certainty certainty, Cause cause, @Nullable Writer writer) {
  static final Verdict GUARD_LOST = new Verdict(null, Certainty.UNKNOWN, Cause.GUARD_LOST, null);
  private static final Verdict UNKNOWN = new Verdict(null, Certainty.UNKNOWN, Cause.UNKNOWN, null);

  /**
   * What is known of the window as a whole.
   *
   * @param complete whether {@code keys} are all of its keys
   * @param reportsAreIn whether every key was reaped, and every report up to then has arrived
   * @param flushed whether some database was flushed during the window
   * @param onlyDatabase whether no other database holds keys
   */
  record Facts(
      List<Evidence> keys,
      boolean complete,
      long execSentAt,
      boolean reportsAreIn,
      boolean flushed,
      boolean onlyDatabase) {}

  static Verdict of(Facts facts) {
    Evidence proven = first(facts, key -> key.provenWrite(facts.execSentAt) != null);
    if (proven != null) {
      return blame(proven, true, facts);
    }
    if (facts.complete && facts.keys.size() == 1) {
      return blame(facts.keys.get(0), true, facts);
    }
    List<Evidence> reported = facts.keys.stream().filter(key -> key.reported).toList();
    if (!reported.isEmpty()) {
      Evidence likeliest = reported.stream().max(likelihood(facts)).orElseThrow();
      return blame(likeliest, reported.size() == 1 && isProvenByReport(likeliest, facts), facts);
    }
    return withoutReports(facts);
  }

  private static boolean isProvenByReport(Evidence key, Facts facts) {
    boolean othersUnchanged =
        canEliminate(facts)
            && first(facts, other -> !other.equals(key) && !other.trackedThroughout) == null;
    boolean inside = key.reportedAfterWatch && facts.execSentAt - key.reportedAt > 0;
    return othersUnchanged || (inside && facts.onlyDatabase);
  }

  private static boolean canEliminate(Facts facts) {
    return facts.complete && facts.reportsAreIn && !facts.flushed;
  }

  /** The later a report before the EXEC, the less likely that its change came before the WATCH. */
  private static Comparator<Evidence> likelihood(Facts facts) {
    return Comparator.<Evidence, Boolean>comparing(
            key -> key.reportedAt - key.watch.acceptedAt() > 0)
        .thenComparing(key -> facts.execSentAt - key.reportedAt > 0)
        .thenComparing(key -> -Math.abs(facts.execSentAt - key.reportedAt));
  }

  private static Verdict withoutReports(Facts facts) {
    if (facts.flushed) {
      Evidence wiped = first(facts, key -> key.existed && key.presence == Presence.GONE);
      if (wiped != null) {
        return blame(wiped, false, facts);
      }
    }
    List<Evidence> suspects =
        facts.keys.stream().filter(key -> !canEliminate(facts) || !key.trackedThroughout).toList();
    if (suspects.size() == 1 && canEliminate(facts)) {
      return blame(suspects.get(0), facts.onlyDatabase, facts);
    }
    for (Predicate<Evidence> test :
        List.<Predicate<Evidence>>of(
            key -> key.likelyWrite() != null, key -> key.possibleWrite() != null)) {
      Evidence written = suspects.stream().filter(test).findFirst().orElse(null);
      if (written != null) {
        return blame(written, false, facts);
      }
    }
    // A key that is tracked only from a later WATCH on has the widest gap for a change to hide in.
    Evidence late = first(facts, key -> key.trackedLate);
    return late != null && canEliminate(facts) ? blame(late, false, facts) : UNKNOWN;
  }

  private static @Nullable Evidence first(Facts facts, Predicate<Evidence> test) {
    return facts.keys.stream().filter(test).findFirst().orElse(null);
  }

  private static Verdict blame(Evidence key, boolean confirmed, Facts facts) {
    Certainty certainty = confirmed ? Certainty.CONFIRMED : Certainty.PROBABLE;
    Write write = key.likelyWrite();
    if (write == null) {
      Write possible = key.possibleWrite();
      boolean localFlush = possible != null && possible.flush();
      if (key.presence == Presence.GONE && key.hasExpired()) {
        return new Verdict(key, certainty, Cause.EXPIRED, null);
      }
      if (key.presence == Presence.GONE
          ? facts.flushed || localFlush
          : key.presence == Presence.UNKNOWN && localFlush) {
        return new Verdict(key, certainty, Cause.FLUSHED, null);
      }
      write = localFlush ? null : possible;
    }
    if (write != null) {
      Cause cause = key.isOwn(write) ? Cause.OWN_WRITE : Cause.LOCAL_WRITE;
      boolean proven = write.equals(key.provenWrite(facts.execSentAt));
      Certainty sure = proven ? Certainty.CONFIRMED : Certainty.PROBABLE;
      Writer writer =
          new Writer(write.client(), write.command(), write.sentAt(), write.answeredAt(), sure);
      return new Verdict(key, certainty, cause, writer);
    }
    Cause cause =
        switch (key.presence) {
          case PRESENT -> Cause.EXTERNAL_WRITE;
          case GONE -> Cause.REMOVED;
          case UNKNOWN -> Cause.UNKNOWN;
        };
    return new Verdict(key, certainty, cause, null);
  }
}
