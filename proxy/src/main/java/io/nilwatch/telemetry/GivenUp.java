package io.nilwatch.telemetry;

import io.nilwatch.event.LoopAttempt;
import io.nilwatch.redaction.KeyText;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The retry loops of one key pattern and line that gave up.
 *
 * @param keyPattern that of the first key that they watched
 * @param inRange how many of them are in a summary's range
 * @param traceId the latest that one of them had; it finds that loop's conflicts
 */
public record GivenUp(
    String keyPattern,
    @Nullable String site,
    long count,
    long inRange,
    String lastSeen,
    @Nullable String traceId) {
  static final int MAX = 32;

  static GivenUp of(LoopAttempt last, @Nullable String traceId, KeyText keyText) {
    return new GivenUp(
        last.watched().isEmpty() ? ConflictKind.UNKNOWN : keyText.pattern(last.watched().get(0)),
        SiteText.lineOf(SiteText.of(last.loop().site())),
        1,
        1,
        Text.ofNanoTime(System.nanoTime()),
        traceId);
  }

  List<String> name() {
    return List.of("given up", keyPattern, String.valueOf(site));
  }

  GivenUp plus(GivenUp later) {
    return new GivenUp(
        keyPattern,
        site,
        count + later.count,
        inRange + later.inRange,
        later.lastSeen,
        later.traceId == null ? traceId : later.traceId);
  }

  GivenUp within(long times) {
    return new GivenUp(keyPattern, site, count, times, lastSeen, traceId);
  }
}
