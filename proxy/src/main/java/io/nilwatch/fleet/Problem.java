package io.nilwatch.fleet;

import io.nilwatch.resp.Reply;
import io.nilwatch.upstream.User;

/** Why this member is not subscribed, as the log and the API say it. */
public final class Problem extends RuntimeException {
  /** What follows from it. */
  enum Kind {
    /** It is worth another try soon. */
    PASSING,
    /** Another user may fare better. */
    OF_USER,
    /** To be expected until a client has logged in. */
    NO_LOGIN,
    /** Only other settings help. */
    LASTING
  }

  final Kind kind;

  Problem(Kind kind, String text) {
    super(text, null, false, false);
    this.kind = kind;
  }

  static Problem of(Reply error, User user) {
    if (error.isError("WRONGPASS")) {
      return new Problem(
          Kind.OF_USER,
          "it needs a login that works, and Redis refuses the password of user '%s'"
              .formatted(user.name()));
    }
    if (error.isError("NOAUTH")) {
      return new Problem(
          Kind.NO_LOGIN, "it needs a login, from --upstream, --fleet-via or a client");
    }
    if (error.isError("NOPERM")) {
      return new Problem(
          Kind.OF_USER,
          "Redis refuses user '%s'; grant it: +ssubscribe +spublish +time &nilwatch:*"
              .formatted(user.name()));
    }
    if (error.isError("ERR unknown command") || error.isError("NOPROTO")) {
      return new Problem(
          Kind.LASTING,
          "its Redis is older than 7.0, or has no RESP3 or sharded pub/sub; name another with --fleet-via");
    }
    return new Problem(Kind.PASSING, "Redis answers " + error.errorCode());
  }

  /** What has failed a {@link ChannelSearch}. */
  public static Problem in(Throwable failure) {
    return failure.getCause() instanceof Problem known
        ? known
        : new Problem(Kind.PASSING, "Redis gives a reply that it cannot read");
  }

  public String sentence() {
    return "Not in the fleet: " + getMessage() + ".";
  }
}
