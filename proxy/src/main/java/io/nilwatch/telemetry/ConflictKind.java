package io.nilwatch.telemetry;

import io.nilwatch.command.Key;
import io.nilwatch.event.Certainty;
import io.nilwatch.event.Conflict;
import io.nilwatch.event.SidecarName;
import io.nilwatch.event.Writer;
import io.nilwatch.note.Site;
import io.nilwatch.redaction.KeyText;
import io.nilwatch.telemetry.ConflictRecord.WriterRecord;
import io.nilwatch.telemetry.Summary.Culprit;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * All that the metrics and the summary tell conflicts apart by, escaped and redacted.
 *
 * @param writerService a word in brackets if no writer is named
 * @param culprit of this one conflict, with no time yet
 * @param site the loser's innermost frame
 */
record ConflictKind(
    @Nullable String key,
    String pattern,
    int database,
    String writerService,
    Culprit culprit,
    @Nullable String site) {
  /** Stands for a name that was never found. */
  static final String UNKNOWN = "(unknown)";

  static ConflictKind of(SidecarName self, Conflict conflict, KeyText keyText) {
    Key key = conflict.key();
    Culprit culprit = culpritOf(self, conflict);
    return new ConflictKind(
        key == null ? null : keyText.show(key),
        key == null ? UNKNOWN : keyText.pattern(key),
        conflict.attempt().database(),
        writerService(culprit.service(), culprit.cause(), culprit.peersHeard()),
        culprit,
        lineOf(conflict.site()));
  }

  private static @Nullable String lineOf(@Nullable Site site) {
    return site == null ? null : site.innermost().toString();
  }

  ConflictKind with(@Nullable String fix) {
    return new ConflictKind(
        key, pattern, database, writerService, culprit.with(culprit.lastSeen(), fix), site);
  }

  private static Culprit culpritOf(SidecarName self, Conflict conflict) {
    String cause = Text.of(conflict.cause());
    Writer writer = conflict.writer();
    int confirmed = conflict.certainty() == Certainty.CONFIRMED ? 1 : 0;
    if (writer == null) {
      String heard = conflict.peersHeard() == null ? null : Text.of(conflict.peersHeard());
      return new Culprit(
          cause,
          null,
          null,
          1,
          confirmed,
          null,
          List.of(),
          heard,
          "",
          null,
          lineOf(conflict.leakSite()),
          null);
    }
    WriterRecord shown = WriterRecord.of(writer, conflict.attempt(), self, null);
    return new Culprit(
        cause,
        shown.nameFor(cause),
        shown.command(),
        1,
        writer.certainty() == Certainty.CONFIRMED ? confirmed : 0,
        shown.service(),
        List.of(shown.instance()),
        null,
        "",
        lineOf(writer.site()),
        lineOf(conflict.leakSite()),
        null);
  }

  /** The writer's service, or the word that stands in for it. */
  static String writerService(@Nullable String service, String cause, @Nullable String peersHeard) {
    if (service != null) {
      return service;
    }
    // A member that was not heard may have been the writer.
    boolean allHeard = peersHeard == null || peersHeard.equals("all");
    return switch (cause) {
      case "external_write" -> allHeard ? "(outside)" : UNKNOWN;
      case "expired" -> "(expiry)";
      default -> UNKNOWN;
    };
  }
}
