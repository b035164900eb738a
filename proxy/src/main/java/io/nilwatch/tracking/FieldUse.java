package io.nilwatch.tracking;

import io.nilwatch.command.Fields;
import io.nilwatch.command.KeptFields;
import io.nilwatch.command.KeyPart;
import io.nilwatch.command.Kind;
import io.nilwatch.command.Request;
import io.nilwatch.session.Watch;
import io.nilwatch.session.Watches;
import io.nilwatch.session.Window;

/** Notes which fields of its watched hashes a connection uses. */
public final class FieldUse {
  private FieldUse() {}

  /** For a command that has run outside a transaction, or has been queued in one. */
  public static void note(Request request, Watches watches, boolean queued) {
    if (request.kind() != Kind.PLAIN
        || request.command().part() == KeyPart.EXPIRY
        || watches.isEmpty()) {
      return;
    }
    if (request.hasHiddenKeys()) {
      watches.all().forEach(FieldUse::onUnseen);
      return;
    }
    for (int i = 0; i < request.keyCount(); i++) {
      Watch watch = watches.watchOn(request, i);
      if (watch != null) {
        add(watch, KeptFields.of(request), watches, queued);
      }
    }
  }

  /** Its keys may be used unseen: by a script, or by any read while it is released. */
  public static void onUnseen(Window window) {
    for (Watch watch : window.watches()) {
      watch.fieldsRead = watch.fieldsRead.plus(Fields.UNKNOWN);
    }
  }

  private static void add(Watch watch, Fields named, Watches watches, boolean queued) {
    Fields known = queued ? watch.fieldsQueued : watch.fieldsRead;
    boolean fits = named.isEmpty() || !known.isEmpty() || watches.reserve(Fields.HEAP_BYTES);
    Fields all = known.plus(fits ? named : Fields.UNKNOWN);
    if (queued) {
      watch.fieldsQueued = all;
    } else {
      watch.fieldsRead = all;
    }
  }
}
