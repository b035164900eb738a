package io.nilwatch.attribution;

import io.nilwatch.event.Cause;
import io.nilwatch.event.Certainty;
import io.nilwatch.event.PeersHeard;
import io.nilwatch.event.Writer;
import io.nilwatch.tracking.Evidence;
import io.nilwatch.tracking.Evidence.Presence;
import io.nilwatch.tracking.Evidence.Write;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Weighs the evidence on an aborted window. A key is confirmed in only three ways:
 *
 * <ul>
 *   <li>it is the window's only key;
 *   <li>a write that changed it went through the proxy between the {@code WATCH} and the {@code
 *       EXEC};
 *   <li>every other key is known not to have changed.
 * </ul>
 *
 * <p>A report never confirms its own key, however well it is timed. The server also sends one for
 * the same name in another database, for a key that had expired before its {@code WATCH}, and for
 * an entry that it evicts from a full tracking table.
 */
record Verdict(
    @Nullable Evidence culprit,
    Certainty certainty,
    Cause cause,
    @Nullable Writer writer,
    @Nullable PeersHeard peersHeard) {
  static final Verdict GUARD_LOST = new Verdict(null, Certainty.UNKNOWN, Cause.GUARD_LOST, null);
  static final Verdict PROVOKED = new Verdict(null, Certainty.UNKNOWN, Cause.PROVOKED, null);
  private static final Verdict UNKNOWN = new Verdict(null, Certainty.UNKNOWN, Cause.UNKNOWN, null);

  /** Without a word from the fleet. */
  Verdict(@Nullable Evidence culprit, Certainty certainty, Cause cause, @Nullable Writer writer) {
    this(culprit, certainty, cause, writer, null);
  }

  Verdict heard(PeersHeard heard) {
    return new Verdict(culprit, certainty, cause, writer, heard);
  }

  /**
   * What is known of the window as a whole.
   *
   * @param complete whether {@code keys} are all of its keys
   * @param noSwap whether it is certain that no {@code SWAPDB} ran during the window
   */
  record Facts(List<Evidence> keys, boolean complete, long execSentAt, boolean noSwap) {
    boolean isOfOneKey() {
      return complete && keys.size() == 1;
    }
  }

  /** Whether no further evidence could change the verdict. */
  static boolean isDecided(Facts facts) {
    for (Evidence key : facts.keys) {
      if (key.provenWrite(facts.execSentAt) != null) {
        return true;
      }
    }
    return facts.isOfOneKey() && facts.keys.get(0).hasCertainWrite();
  }

  /** Whether nothing that the server could be asked would change it. */
  static boolean isExplained(Facts facts) {
    return facts.isOfOneKey() && facts.keys.get(0).likelyWrite() != null;
  }

  static Verdict of(Facts facts) {
    for (Evidence key : facts.keys) {
      if (key.provenWrite(facts.execSentAt) != null || facts.isOfOneKey()) {
        return blame(key, true, facts);
      }
    }
    List<Evidence> suspects = facts.keys.stream().filter(key -> !key.isCleared()).toList();
    if (facts.complete && suspects.size() == 1) {
      return blame(suspects.get(0), facts.noSwap, facts);
    }
    return suspects.stream()
        .filter(key -> key.reported)
        .max(likelihood(facts))
        .or(() -> suspects.stream().filter(Evidence::cameOrWent).findFirst())
        .or(() -> suspects.stream().filter(Evidence::hasCertainWrite).findFirst())
        .or(() -> suspects.stream().filter(key -> key.likelyWrite() != null).findFirst())
        .or(() -> soleUnobserved(suspects, facts))
        .or(() -> suspects.stream().filter(key -> key.possibleWrite() != null).findFirst())
        .map(key -> blame(key, false, facts))
        .orElse(UNKNOWN);
  }

  /**
   * Reports come in the order of their changes. One that arrives before the EXEC is sent cannot be
   * too late, and the later it is, the less likely that it is too early.
   */
  private static Comparator<Evidence> likelihood(Facts facts) {
    return Comparator.<Evidence, Boolean>comparing(key -> facts.execSentAt - key.reportedAt > 0)
        .thenComparing(key -> key.reportedAt - key.watch.acceptedAt() > 0)
        .thenComparing(key -> -Math.abs(facts.execSentAt - key.reportedAt));
  }

  private static Optional<Evidence> soleUnobserved(List<Evidence> suspects, Facts facts) {
    List<Evidence> unobserved = suspects.stream().filter(key -> !key.isQuiet()).toList();
    return facts.complete && unobserved.size() == 1
        ? Optional.of(unobserved.get(0))
        : Optional.empty();
  }

  private static Verdict blame(Evidence key, boolean confirmed, Facts facts) {
    Certainty certainty = confirmed ? Certainty.CONFIRMED : Certainty.PROBABLE;
    Write write = key.likelyWrite();
    if (write == null) {
      Write possible = key.possibleWrite();
      boolean localFlush = possible != null && possible.flush();
      if (key.after == Presence.GONE && key.hasExpired()) {
        return new Verdict(key, certainty, Cause.EXPIRED, null);
      }
      if (key.after == Presence.GONE
          ? key.flushed || localFlush
          : key.after == Presence.UNKNOWN && localFlush) {
        return new Verdict(key, certainty, Cause.FLUSHED, null);
      }
      write = localFlush ? null : possible;
    }
    if (write != null) {
      Cause cause = key.isOwn(write) ? Cause.OWN_WRITE : Cause.LOCAL_WRITE;
      boolean proven = write.equals(key.provenWrite(facts.execSentAt));
      Certainty sure = proven ? Certainty.CONFIRMED : Certainty.PROBABLE;
      Writer writer =
          new Writer(
              write.client(),
              write.command(),
              write.sentAt(),
              write.answeredAt(),
              sure,
              null,
              write.traceparent(),
              write.watched(),
              write.site(),
              key.fieldsWrittenWith(write));
      return new Verdict(key, certainty, cause, writer);
    }
    Cause cause =
        switch (key.after) {
          case PRESENT ->
              key.onlyOutsiderFits && !key.mayBeRemade() ? Cause.EXTERNAL_WRITE : Cause.UNKNOWN;
          case GONE -> Cause.REMOVED;
          case UNKNOWN -> Cause.UNKNOWN;
        };
    return new Verdict(key, certainty, cause, null);
  }
}
