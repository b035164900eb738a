package io.nilwatch.guard;

import static java.nio.charset.StandardCharsets.UTF_8;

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
public final class Rewinder {
  /** How Redis's answer to {@link #abortingExec} starts. */
  public static final String ABORTING_EXEC_ERROR =
      "EXECABORT Transaction discarded because of: wrong number";

  /** A pipelining phpredis reads no more of the reply to EXEC, and takes the rest for the next. */
  private static final int MAX_ERROR_BYTES = 250;

  private final Session session;
  private final Link link;
  private @Nullable String spoiled;

  Rewinder(Session session, Link link) {
    this.session = session;
    this.link = link;
  }

  /** Redis answers this by discarding, before it looks at any ACL. Other servers may commit. */
  public static Batch abortingExec() {
    return Batch.of("EXEC", "aborted-by-nilwatch");
  }

  /** For a transaction that the proxy aborts on its own account. */
  public static String errorFor(String why) {
    return "EXECABORT Transaction discarded by nilwatch: " + why + ". Start again.";
  }

  /**
   * Answers nil.
   *
   * @param exec the client's {@code EXEC} if it has arguments
   */
  CompletableFuture<?> abortWithNil(@Nullable Window guilty, @Nullable Batch exec) {
    return abort(session.profile().isResp3() ? "_" : "*-1", guilty, exec);
  }

  CompletableFuture<?> abortWithError(String error, @Nullable Batch exec) {
    return abort("-" + shortened(error), null, exec);
  }

  /** Drops whole sentences if it can. The refused commands have had the full text. */
  private static String shortened(String error) {
    String fitting = error;
    while (fitting.getBytes(UTF_8).length > MAX_ERROR_BYTES) {
      int sentenceEnd = fitting.lastIndexOf(". ");
      fitting =
          fitting.substring(
              0,
              sentenceEnd < 0 ? fitting.offsetByCodePoints(fitting.length(), -1) : sentenceEnd + 1);
    }
    return fitting;
  }

  private CompletableFuture<?> abort(String answer, @Nullable Window guilty, @Nullable Batch exec) {
    long sentAt = link.now();
    return discard()
        .thenCompose(
            left -> exec == null ? CompletableFuture.completedFuture(Reply.NIL) : tryOut(exec))
        .thenAccept(
            tried -> {
              String line = tried.isError() ? "-" + tried.text() : answer;
              Outcome outcome = line.startsWith("-") ? Outcome.FAILED : Outcome.CONFLICT;
              // First, as for the server's replies: the answer can be with the socket at once.
              session.endTransaction(outcome, guilty, sentAt, link.now());
              link.answer(line + "\r\n");
            });
  }

  /**
   * Only the server knows whether it takes these arguments, and an empty transaction is a harmless
   * way to ask. One that is still open after an error is discarded.
   */
  private CompletableFuture<Reply> tryOut(Batch exec) {
    return link.inject(Batch.of("MULTI").addAll(exec))
        .thenApply(replies -> replies.get(1))
        .thenCompose(
            reply ->
                reply.isError() && !reply.isError("EXECABORT")
                    ? link.inject(Batch.of("DISCARD")).thenApply(left -> reply)
                    : CompletableFuture.completedFuture(reply));
  }

  /** For where no reply can be matched. The server's error keeps the answer's place in line. */
  void abortUnobserved(String why) {
    if (link.discardsOnExecArgument()) {
      link.reportAbort(why);
      link.forwardAbortingExec(errorFor(why));
    } else {
      link.closeAsLost(why);
    }
  }

  /**
   * Leaves {@code MULTI}, which clears the connection's watch, and then enters it again with the
   * same commands.
   *
   * @param between sets up the watches that the transaction is to run under
   */
  CompletableFuture<@Nullable Void> requeue(
      Batch commands, Supplier<CompletableFuture<?>> between) {
    return discard().thenCompose(left -> between.get()).thenCompose(ready -> enter(commands));
  }

  /** Never completes if the transaction cannot be left, and the connection is closed. */
  private CompletableFuture<?> discard() {
    return link.inject(Batch.of("DISCARD"))
        .thenCompose(
            replies -> {
              if (!Reply.anyError(replies)) {
                return CompletableFuture.completedFuture(replies);
              }
              if (link.discardsOnExecArgument()) {
                return link.inject(abortingExec());
              }
              link.closeAsLost(
                  "the server refused the DISCARD of its transaction ("
                      + Probe.firstErrorCode(replies)
                      + ")");
              return new CompletableFuture<>();
            });
  }

  /** Sent behind a refused {@code MULTI} the commands would run at once, so they wait for it. */
  private CompletableFuture<@Nullable Void> enter(Batch commands) {
    return link.inject(Batch.of("MULTI"))
        .thenCompose(
            replies -> {
              if (Reply.anyError(replies)) {
                link.closeAsLost(
                    "the server refused MULTI while a leaked watch was being healed ("
                        + Probe.firstErrorCode(replies)
                        + ")");
                return Exchanges.done();
              }
              return link.inject(commands).thenAccept(this::onRequeued);
            });
  }

  private void onRequeued(List<Reply> replies) {
    if (Reply.anyError(replies)) {
      spoiled =
          "the server refused a command (%s) that was queued again to heal a leaked watch"
              .formatted(Probe.firstErrorCode(replies));
    }
  }

  /** Why the open transaction cannot commit, although its client saw every command queued. */
  @Nullable String whySpoiled() {
    return spoiled;
  }

  void onTransactionEnded() {
    spoiled = null;
  }
}
