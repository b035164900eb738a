package io.nilwatch.telemetry;

import static io.nilwatch.telemetry.ConflictRecord.millis;

import io.nilwatch.redaction.KeyText;
import io.nilwatch.session.Client;
import io.nilwatch.turn.TurnView;
import org.jspecify.annotations.Nullable;

/**
 * The queue on one hot key, escaped and redacted.
 *
 * @param holder null if the turn is free, or with another sidecar
 * @param waiting in the whole fleet
 * @param waitingHere those of them who are clients of the sidecar that was asked
 * @param pausedForMillis 0 while turns are taken
 */
public record QueueRecord(
    String key,
    int database,
    boolean held,
    @Nullable ClientRecord holder,
    int waiting,
    int waitingHere,
    double longestWaitMillis,
    double holdLimitMillis,
    double pausedForMillis) {
  static QueueRecord of(TurnView view, KeyText keyText) {
    Client holder = view.holder();
    return new QueueRecord(
        keyText.show(view.key()),
        view.database(),
        view.held(),
        holder == null ? null : ClientRecord.of(holder),
        view.waitingHere() + view.waitingElsewhere(),
        view.waitingHere(),
        millis(view.longestWaitNanos()),
        millis(view.holdLimitNanos()),
        millis(view.pausedForNanos()));
  }

  QueueRecord asOfPeer() {
    return new QueueRecord(
        key,
        database,
        held,
        holder,
        waiting,
        0,
        longestWaitMillis,
        holdLimitMillis,
        pausedForMillis);
  }

  /** Each sidecar sees the whole queue, so two views of it do not add up. */
  QueueRecord merge(QueueRecord other) {
    return new QueueRecord(
        key,
        database,
        held || other.held,
        holder == null ? other.holder : holder,
        Math.max(waiting, other.waiting),
        Math.max(waitingHere, other.waitingHere),
        Math.max(longestWaitMillis, other.longestWaitMillis),
        Math.max(holdLimitMillis, other.holdLimitMillis),
        Math.max(pausedForMillis, other.pausedForMillis));
  }
}
