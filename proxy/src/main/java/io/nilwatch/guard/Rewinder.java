package io.nilwatch.guard;

import io.nilwatch.resp.Batch;
import io.nilwatch.resp.Reply;
import io.nilwatch.session.Outcome;
import io.nilwatch.session.Session;
import io.nilwatch.session.Window;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Takes back a transaction that the client has queued: for good, or to queue it again. */
final class Rewinder {
  private final Session session;
  private final Link link;

  Rewinder(Session session, Link link) {
    this.session = session;
    this.link = link;
  }

  /** The server answers a malformed {@code EXEC} by discarding, before it looks at any ACL. */
  static Batch abortingExec() {
    return Batch.of("EXEC", "aborted-by-nilwatch");
  }

  CompletableFuture<?> abortWithNil(@Nullable Window guilty) {
    return abort(session.profile().isResp3() ? "_\r\n" : "*-1\r\n", Outcome.CONFLICT, guilty);
  }

  CompletableFuture<?> abortWithError(String error) {
    return abort("-" + error + "\r\n", Outcome.FAILED, null);
  }

  private CompletableFuture<?> abort(String answer, Outcome outcome, @Nullable Window guilty) {
    long sentAt = link.now();
    return discard()
        .thenAccept(
            replies -> {
              link.answer(answer);
              session.endTransaction(outcome, guilty, sentAt, link.now());
            });
  }

  /**
   * Leaves {@code MULTI}, which clears the connection's watch, and then enters it again with the
   * same commands.
   *
   * @param between sets up the watches that the transaction is to run under
   */
  CompletableFuture<?> requeue(Batch commands, Supplier<CompletableFuture<?>> between) {
    return discard().thenCompose(left -> between.get()).thenCompose(ready -> enter(commands));
  }

  private CompletableFuture<List<Reply>> discard() {
    return link.inject(Batch.of("DISCARD"))
        .thenCompose(
            replies ->
                Reply.anyError(replies)
                    ? link.inject(abortingExec())
                    : CompletableFuture.completedFuture(replies));
  }

  /** Sent behind a refused {@code MULTI} the commands would run at once, so they wait for it. */
  private CompletableFuture<@Nullable Void> enter(Batch commands) {
    return link.inject(Batch.of("MULTI"))
        .thenCompose(
            replies -> {
              if (Reply.anyError(replies)) {
                link.closeAsLost();
                return Procedures.done();
              }
              return link.inject(commands).thenAccept(queued -> {});
            });
  }
}
