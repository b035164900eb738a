package io.nilwatch.session;

import io.nilwatch.command.Kind;
import io.nilwatch.command.Request;
import io.nilwatch.resp.Header;
import java.util.List;

/**
 * Follows {@code CLIENT REPLY}. An accepted {@code OFF} or {@code SKIP} gets no reply and a refused
 * one gets an error, so each is taken as accepted and stays in doubt until the next reply shows it.
 */
final class ReplyMode {
  /** Errors that no server gives to a well-formed {@code CLIENT REPLY}. */
  private static final List<String> DATA_ERRORS =
      List.of("WRONGTYPE", "MOVED ", "ASK ", "NOSCRIPT", "ERR value is", "ERR no such key");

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
  boolean isConfirmedBy(Header reply) {
    boolean confirmed =
        !inDoubt || !reply.isError() || DATA_ERRORS.stream().anyMatch(reply::startsWith);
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
