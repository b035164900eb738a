package io.nilwatch.telemetry;

import io.nilwatch.command.Fields;
import io.nilwatch.command.Key;
import io.nilwatch.event.Cause;
import io.nilwatch.event.Conflict;
import io.nilwatch.event.Writer;
import io.nilwatch.redaction.KeyText;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a conflict's record says of the fields of its hash, escaped and redacted. A list is null if
 * no field is known.
 */
record FieldText(
    @Nullable List<String> written, @Nullable List<String> read, @Nullable String fix) {
  /** Ends a list if more of the key may have been used. */
  private static final String MORE = "...";

  private static final int NAMED = 3;

  static FieldText of(Conflict conflict, KeyText keyText) {
    Key key = conflict.key();
    if (key == null) {
      return new FieldText(null, null, null);
    }
    Writer writer = conflict.writer();
    Fields changed = writer == null ? Fields.UNKNOWN : writer.fields();
    List<String> written = shown(key, changed, keyText);
    List<String> read = shown(key, conflict.fieldsRead(), keyText);
    boolean ofLoop =
        conflict.cause() != Cause.OWN_WRITE
            && conflict.advice() == null
            && conflict.leakSite() == null;
    boolean apart =
        ofLoop
            && areApart(changed, conflict.fieldsRead(), keyText)
            && areApart(changed, conflict.fieldsQueued(), keyText);
    return new FieldText(
        written, read, apart && written != null && read != null ? fix(written, read) : null);
  }

  private static @Nullable List<String> shown(Key key, Fields fields, KeyText keyText) {
    if (fields.isEmpty()) {
      return null;
    }
    Fields safe = keyText.withoutSecrets(key, fields);
    List<String> shown = new ArrayList<>();
    safe.names().forEach(name -> shown.add(keyText.show(name)));
    safe.redacted().forEach(text -> shown.add(KeyText.printable(text)));
    if (!safe.all()) {
      shown.add(MORE);
    }
    return List.copyOf(shown);
  }

  private static boolean areApart(Fields written, Fields used, KeyText keyText) {
    return written.all()
        && used.all()
        && used.names().stream().noneMatch(written.names()::contains)
        && (written.redacted().isEmpty()
            || used.names().stream()
                .map(keyText::redacted)
                .noneMatch(written.redacted()::contains));
  }

  private static String fix(List<String> written, List<String> read) {
    return "A write to %s aborted a loop that read only %s, because WATCH guards the whole hash. Move %s to another key, and WATCH that key too wherever a transaction depends on it."
        .formatted(few(written), few(read), few(written));
  }

  private static String few(List<String> fields) {
    Stream<String> first = fields.stream().limit(NAMED).map(Text::quoted);
    String more = fields.size() > NAMED ? " and " + (fields.size() - NAMED) + " more" : "";
    return String.join(", ", first.toList()) + more;
  }
}
