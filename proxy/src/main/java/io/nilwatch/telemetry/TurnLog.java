package io.nilwatch.telemetry;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.nilwatch.command.Key;
import io.nilwatch.redaction.KeyText;
import io.nilwatch.session.Client;
import java.util.List;

/** The log's lines about turns. For the telemetry thread only. */
final class TurnLog {
  private static final long PERIOD = Log.PERIOD.toNanos();

  private final Log log;
  private final KeyText keyText;
  private boolean shared = true;
  private boolean loggedShared = true;
  private long loggedSharedAt;

  TurnLog(Log log, KeyText keyText, long now) {
    this.log = log;
    this.keyText = keyText;
    loggedSharedAt = now - PERIOD;
  }

  void onLost(Key key, Client holder) {
    log.writeOnce(
        Log.PERIOD,
        List.of(Log.Topic.TURNS, keyText.pattern(key)),
        Log.Topic.TURNS,
        () ->
            "Client %s kept the turn on %s too long while others waited, so it passed on."
                .formatted(ClientRecord.of(holder).logText(), Text.quoted(keyText.show(key))),
        null);
  }

  void onPaused(Key key, long nanos) {
    log.write(
        Log.Topic.TURNS,
        () ->
            "Turns are not helping %s, and pause on it for %s s."
                .formatted(Text.quoted(keyText.show(key)), NANOSECONDS.toSeconds(nanos)));
  }

  void onShared(boolean nowShared, long now) {
    shared = nowShared;
    tick(now);
  }

  /** A link that comes and goes gets one line a period, and the last line is always true. */
  void tick(long now) {
    if (shared != loggedShared && now - loggedSharedAt >= PERIOD && logSharing()) {
      loggedShared = shared;
      loggedSharedAt = now;
    }
  }

  private boolean logSharing() {
    return shared
        ? log.write(Log.Topic.INFO, () -> "Turns pass between sidecars again.")
        : log.write(
            Log.Topic.WARNING,
            () ->
                "Turns have stopped passing between sidecars, since the fleet's channel does not answer in time. They are still taken inside this one.");
  }
}
