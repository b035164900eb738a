package io.nilwatch.upstream;

import io.nilwatch.resp.Reply;
import java.util.List;

/** The server has answered with an error a command that the proxy cannot do without. */
public final class ErrorReply extends RuntimeException {
  private final transient Reply reply;

  ErrorReply(Reply reply) {
    super(reply.errorCode(), null, false, false);
    this.reply = reply;
  }

  /** Gives the replies back, or throws for the first that is an error. */
  public static List<Reply> throwIfAny(List<Reply> replies) {
    for (Reply reply : replies) {
      if (reply.isError()) {
        throw new ErrorReply(reply);
      }
    }
    return replies;
  }

  /** The error that has failed a future, or nil if something else has. */
  public static Reply in(Throwable failure) {
    return failure.getCause() instanceof ErrorReply error ? error.reply : Reply.NIL;
  }
}
