package io.nilwatch.telemetry;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.nilwatch.command.Key;
import io.nilwatch.command.KeyText;
import io.nilwatch.session.Client;
import java.util.HashSet;
import java.util.Set;

/** The log's lines about turns. For the telemetry thread only. */
final class TurnLog {
  private static final long PERIOD = Log.PERIOD.toNanos();

  /** The patterns with a lost turn logged in this period. The log's rate limit bounds it. */
  private final Set<String> lost = new HashSet<>();

  private final Log log;
  private final KeyText keyText;
  private long periodStart;
  private boolean shared = true;
  private boolean loggedShared = true;
  private long loggedSharedAt;

  TurnLog(Log log, KeyText keyText, long now) {
    this.log = log;
    this.keyText = keyText;
    periodStart = now;
    loggedSharedAt = now - PERIOD;
  }

  void onLost(Key key, Client holder) {
    String pattern = keyText.pattern(key);
    if (!lost.contains(pattern)
        && log.write(
            Log.Topic.TURNS,
            () ->
                "Client %s kept the turn on %s too long while others waited, so it passed on."
                    .formatted(
                        ClientRecord.of(holder).logText(), Text.quoted(keyText.show(key))))) {
      lost.add(pattern);
    }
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
    if (now - periodStart >= PERIOD) {
      periodStart = now;
      lost.clear();
    }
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
