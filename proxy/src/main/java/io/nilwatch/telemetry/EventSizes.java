package io.nilwatch.telemetry;

import io.nilwatch.command.Fields;
import io.nilwatch.command.Key;
import io.nilwatch.event.Advice;
import io.nilwatch.event.Conflict;
import io.nilwatch.event.Healing;
import io.nilwatch.event.LoopAttempt;
import io.nilwatch.event.Writer;
import io.nilwatch.note.Site;
import io.nilwatch.rules.Finding;
import io.nilwatch.rules.Provoked;
import io.nilwatch.session.BriefCommand;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Estimates of what events hold on the heap, in bytes, by which the queue is bounded. */
final class EventSizes {
  /** An event with no key and no text. */
  static final long BARE = 512;

  private static final long KEY = 64;

  private EventSizes() {}

  static long of(Conflict conflict) {
    Advice advice = conflict.advice();
    Writer writer = conflict.writer();
    long bytes =
        of(conflict.attempt())
            + of(conflict.site())
            + of(conflict.leakSite())
            + of(conflict.fieldsRead())
            + of(conflict.fieldsQueued())
            + (writer == null ? 0 : of(writer.site()) + of(writer.fields()));
    return advice == null
        ? bytes
        : bytes
            + of(advice.key())
            + ofSteps(advice.opener().commands())
            + ofSteps(advice.transaction());
  }

  static long of(LoopAttempt attempt) {
    return BARE + ofKeys(attempt.watched()) + of(attempt.loop().site());
  }

  static long of(Healing healing) {
    return BARE
        + ofKeys(healing.keys())
        + ofSteps(healing.transaction())
        + of(healing.rescuedFrom());
  }

  static long of(Finding finding) {
    return ofExample(finding.example());
  }

  static long of(Provoked nil) {
    return ofExample(List.of(nil.watch()))
        + ofExample(nil.transaction())
        + ofExample(nil.repeated());
  }

  private static long ofExample(List<Finding.Step> steps) {
    long bytes = BARE;
    for (Finding.Step step : steps) {
      bytes += ofKeys(step.keys()) + of(step.site());
    }
    return bytes;
  }

  static long of(Key key) {
    return of(key.latin1());
  }

  static long of(String text) {
    return BARE + text.length();
  }

  private static long of(@Nullable Site site) {
    long bytes = 0;
    for (Site.Frame frame : site == null ? List.<Site.Frame>of() : site.frames()) {
      bytes += KEY + frame.file().length() + frame.function().length();
    }
    return bytes;
  }

  private static long of(Fields fields) {
    return fields.isEmpty() ? 0 : Fields.HEAP_BYTES + 2 * KEY * fields.redacted().size();
  }

  private static long ofSteps(List<BriefCommand> steps) {
    long bytes = 0;
    for (BriefCommand step : steps) {
      Key key = step.key();
      bytes += KEY + (key == null ? 0 : key.latin1().length());
    }
    return bytes;
  }

  private static long ofKeys(List<Key> keys) {
    long bytes = 0;
    for (Key key : keys) {
      bytes += KEY + key.latin1().length();
    }
    return bytes;
  }
}
