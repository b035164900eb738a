package io.nilwatch.session;

import io.nilwatch.command.Kind;
import io.nilwatch.command.Request;

/**
 * Follows {@code CLIENT REPLY}. An accepted {@code OFF} or {@code SKIP} gets no reply and a refused
 * one gets an error, so each is taken as accepted and stays in doubt until the next reply shows it.
 */
final class ReplyMode {
  private boolean off;
  private boolean skipping;
  private boolean inDoubt;

  /** Whether the request gets no reply. A true answer uses the request up. */
  boolean silences(Request request, boolean inMulti) {
    Kind kind = request.kind();
    if (kind == Kind.CLIENT_REPLY && request.argumentCount() == 3 && !inMulti) {
      if (request.argumentIs(2, "ON")) {
        return false;
      }
      if (request.argumentIs(2, "OFF") || request.argumentIs(2, "SKIP")) {
        off |= request.argumentIs(2, "OFF");
        skipping = !off;
        inDoubt = true;
        return true;
      }
    }
    boolean endsOff = kind == Kind.RESET && request.argumentCount() == 1;
    boolean silent = skipping || (off && !endsOff) || kind == Kind.EMPTY;
    skipping = false;
    return silent;
  }

  /** False if this reply may be the refusal of a {@code CLIENT REPLY} taken as accepted. */
  boolean isConfirmedBy(boolean error) {
    boolean confirmed = !(inDoubt && error);
    inDoubt = false;
    return confirmed;
  }

  void turnOn() {
    off = false;
    skipping = false;
  }

  boolean isNormal() {
    return !off && !skipping && !inDoubt;
  }
}
