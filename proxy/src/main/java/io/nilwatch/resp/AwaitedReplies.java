package io.nilwatch.resp;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** The proxy's own batches on one connection, each waiting for its replies. */
public final class AwaitedReplies {
  private record Awaited(int count, List<Reply> replies, CompletableFuture<List<Reply>> future) {}

  private final ArrayDeque<Awaited> queue = new ArrayDeque<>(1);

  public CompletableFuture<List<Reply>> expect(int count) {
    if (count == 0) {
      return CompletableFuture.completedFuture(List.of());
    }
    Awaited awaited = new Awaited(count, new ArrayList<>(), new CompletableFuture<>());
    queue.addLast(awaited);
    return awaited.future;
  }

  public int batches() {
    return queue.size();
  }

  public void answer(Reply reply) {
    Awaited oldest = queue.getFirst();
    oldest.replies.add(reply);
    if (oldest.replies.size() == oldest.count) {
      queue.removeFirst();
      oldest.future.complete(oldest.replies);
    }
  }

  public void answerAll(Reply reply) {
    while (!queue.isEmpty()) {
      answer(reply);
    }
  }

  public void failAll(Exception cause) {
    while (!queue.isEmpty()) {
      queue.removeFirst().future.completeExceptionally(cause);
    }
  }
}
