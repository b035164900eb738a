package io.nilwatch.telemetry;

import io.nilwatch.attribution.Cause;
import io.nilwatch.attribution.Certainty;
import io.nilwatch.attribution.Conflict;
import io.nilwatch.attribution.PeersHeard;
import io.nilwatch.attribution.SidecarName;
import io.nilwatch.attribution.Writer;
import io.nilwatch.command.Key;
import io.nilwatch.command.KeyText;
import io.nilwatch.telemetry.ConflictRecord.WriterRecord;
import io.nilwatch.telemetry.Tallies.Change;
import org.jspecify.annotations.Nullable;

/**
 * All that the metrics and the summary tell conflicts apart by, escaped and redacted.
 *
 * @param instance the sidecar that the writer was behind
 * @param confirmed whether the key and any writer are certain
 */
record ConflictKind(
    @Nullable String key,
    @Nullable String pattern,
    int database,
    Change change,
    @Nullable String instance,
    ServicePair services,
    boolean confirmed) {

  static ConflictKind of(SidecarName self, Conflict conflict, KeyText keyText) {
    Key key = conflict.key();
    Writer writer = conflict.writer();
    WriterRecord shown = writer == null ? null : WriterRecord.of(writer, conflict.attempt(), self);
    return new ConflictKind(
        key == null ? null : keyText.show(key),
        key == null ? null : keyText.pattern(key),
        conflict.attempt().database(),
        changeOf(conflict, shown),
        shown == null ? null : shown.instance(),
        new ServicePair(self.service(), shown == null ? standInFor(conflict) : shown.service()),
        conflict.certainty() == Certainty.CONFIRMED
            && (writer == null || writer.certainty() == Certainty.CONFIRMED));
  }

  private static Change changeOf(Conflict conflict, @Nullable WriterRecord writer) {
    String cause = Text.of(conflict.cause());
    if (writer == null) {
      PeersHeard heard = conflict.peersHeard();
      return new Change(cause, null, null, null, heard == null ? null : Text.of(heard));
    }
    // A peer's clients are often named after their pod, and pods come and go.
    String name = conflict.cause() == Cause.PEER_WRITE ? writer.service() : writer.name();
    return new Change(
        cause,
        name == null ? ClientRecord.hostOf(writer.address()) : name,
        writer.command(),
        writer.service(),
        null);
  }

  /** In place of the writing service, for a conflict that names no writer. */
  private static String standInFor(Conflict conflict) {
    // A member that was not heard may have been the writer.
    boolean allHeard = conflict.peersHeard() == null || conflict.peersHeard() == PeersHeard.ALL;
    return switch (conflict.cause()) {
      case EXTERNAL_WRITE -> allHeard ? "(outside)" : "(unknown)";
      case EXPIRED -> "(expiry)";
      default -> "(unknown)";
    };
  }
}
