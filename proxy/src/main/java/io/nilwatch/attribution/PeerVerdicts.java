package io.nilwatch.attribution;

import io.nilwatch.event.Cause;
import io.nilwatch.event.Certainty;
import io.nilwatch.event.PeersHeard;
import io.nilwatch.event.Writer;
import io.nilwatch.tracking.Evidence;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Asks the fleet about a conflict that this proxy cannot explain for certain by itself. */
final class PeerVerdicts {
  private static final int MAX_KEYS = 16;

  private final ServerAccess access;
  private int open;

  PeerVerdicts(ServerAccess access) {
    this.access = access;
  }

  boolean anyOpen() {
    return open > 0;
  }

  CompletableFuture<Verdict> review(
      Verdict local, List<Evidence> keys, long execSentAt, long abortedAt) {
    Writer known = local.writer();
    Peers peers = access.peers();
    if (peers == null
        || keys.isEmpty()
        || (known != null && known.certainty() == Certainty.CONFIRMED)) {
      return CompletableFuture.completedFuture(local);
    }
    List<Evidence> suspects =
        local.culprit() != null && local.certainty() == Certainty.CONFIRMED
            ? List.of(local.culprit())
            : keys.stream()
                .filter(key -> !key.isCleared())
                .sorted(Comparator.comparing(key -> !key.reported))
                .toList();
    List<Evidence> asked = suspects.subList(0, Math.min(suspects.size(), MAX_KEYS));
    Function<Evidence, WindowTimes> times =
        key -> new WindowTimes(key.watch.sentAt(), key.watch.acceptedAt(), execSentAt, abortedAt);
    List<Peers.Question> questions =
        asked.stream()
            .map(
                key ->
                    new Peers.Question(
                        peers.digest(key.key()),
                        key.watch.database(),
                        access.id(),
                        times.apply(key)))
            .toList();
    open++;
    return peers
        .ask(questions)
        .thenApply(
            answer -> {
              open--;
              boolean cut = asked.size() < suspects.size() && answer.heard() == PeersHeard.ALL;
              return weigh(local, asked, answer, times)
                  .heard(cut ? PeersHeard.SOME : answer.heard());
            });
  }

  private static Verdict weigh(
      Verdict local,
      List<Evidence> asked,
      Peers.Answer answer,
      Function<Evidence, WindowTimes> times) {
    Verdict verdict = local;
    Peers.Suspect best = localSuspect(local, times);
    // Only a proven write outweighs what the server itself has shown.
    boolean shown = local.cause() == Cause.EXPIRED || local.cause() == Cause.FLUSHED;
    for (int i = 0; i < asked.size(); i++) {
      Peers.Suspect suspect = answer.suspects().get(i);
      boolean proven = suspect != null && suspect.writer().certainty() == Certainty.CONFIRMED;
      if (suspect != null && suspect.beats(best) && (proven || !shown)) {
        best = suspect;
        boolean confirmed = proven || local.certainty() == Certainty.CONFIRMED;
        Certainty certainty = confirmed ? Certainty.CONFIRMED : Certainty.PROBABLE;
        verdict = new Verdict(asked.get(i), certainty, Cause.PEER_WRITE, suspect.writer());
      }
    }
    return verdict;
  }

  private static Peers.@Nullable Suspect localSuspect(
      Verdict local, Function<Evidence, WindowTimes> times) {
    Evidence key = local.culprit();
    Writer writer = local.writer();
    if (key == null || writer == null) {
      return null;
    }
    double chance = times.apply(key).chanceOfHolding(writer.sentAt(), writer.answeredAt());
    return new Peers.Suspect(
        writer, key.likelyWrite() == null ? RecentWrites.MAYBE * chance : chance);
  }
}
