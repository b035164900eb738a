package io.nilwatch.attribution;

import io.nilwatch.attribution.ServerAccess.Line;
import io.nilwatch.resp.Batch;
import io.nilwatch.resp.Reply;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/**
 * Sends the commands that attribution can do without. A refusal lands in the server's {@code ACL
 * LOG} or its error counts, so a command that was refused is not sent again.
 *
 * @param refused outlives the line, so that a new one does not ask again either
 */
record OptionalCommands(Line line, Set<String> refused) {
  private static final Reply REFUSED = new Reply('-', "NOPERM refused before", List.of());

  boolean isRefused(String command) {
    return refused.contains(command);
  }

  CompletableFuture<Reply> ask(String command, Batch batch) {
    return ask(command, () -> line.send(batch));
  }

  /** Gives the last of the replies, which is the command's. */
  CompletableFuture<Reply> ask(String command, Supplier<CompletableFuture<List<Reply>>> send) {
    if (isRefused(command)) {
      return CompletableFuture.completedFuture(REFUSED);
    }
    return send.get()
        .thenApply(
            replies -> {
              Reply reply = replies.get(replies.size() - 1);
              if (reply.isError("NOPERM") || reply.isError("ERR")) {
                refused.add(command);
              }
              return reply;
            });
  }
}
