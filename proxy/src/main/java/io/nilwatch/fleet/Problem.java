package io.nilwatch.fleet;

import io.nilwatch.resp.Reply;
import io.nilwatch.session.Credentials;
import java.util.concurrent.TimeUnit;

/** Why this member is not subscribed, as the log and the API say it. */
final class Problem extends RuntimeException {
  /** A refusal lands in the server's {@code ACL LOG}. */
  static final long AFTER_REFUSAL = TimeUnit.MINUTES.toNanos(1);

  final long pause;

  Problem(String text, long pause) {
    super(text, null, false, false);
    this.pause = pause;
  }

  static void throwIfError(Reply reply, Credentials as) {
    if (reply.isError("WRONGPASS")) {
      throw new Problem(
          "it needs a login that works, and Redis refuses the password of user '%s'"
              .formatted(as.effectiveUser()),
          AFTER_REFUSAL);
    }
    if (reply.isError("NOAUTH")) {
      throw new Problem(
          "it needs a login, from --upstream, --fleet-via or a client", AFTER_REFUSAL);
    }
    if (reply.isError("NOPERM")) {
      throw new Problem(
          "Redis refuses user '%s'; grant it: +ssubscribe +spublish +time &nilwatch:*"
              .formatted(as.effectiveUser()),
          AFTER_REFUSAL);
    }
    if (reply.isError("ERR unknown command") || reply.isError("NOPROTO")) {
      throw new Problem(
          "its Redis has no RESP3 or sharded pub/sub; name another with --fleet-via",
          AFTER_REFUSAL);
    }
    if (reply.isError()) {
      throw new Problem("Redis answers " + reply.errorCode(), 0);
    }
  }
}
