package io.nilwatch.relay;

import io.nilwatch.resp.Reply;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** The proxy's own batches on one connection, each waiting for its replies. */
final class AwaitedReplies {
  private record Awaited(int count, List<Reply> replies, CompletableFuture<List<Reply>> future) {}

  private final ArrayDeque<Awaited> queue = new ArrayDeque<>(1);

  CompletableFuture<List<Reply>> expect(int count) {
    if (count == 0) {
      return CompletableFuture.completedFuture(List.of());
    }
    Awaited awaited = new Awaited(count, new ArrayList<>(), new CompletableFuture<>());
    queue.addLast(awaited);
    return awaited.future;
  }

  int batches() {
    return queue.size();
  }

  void answer(Reply reply) {
    Awaited oldest = queue.getFirst();
    oldest.replies.add(reply);
    if (oldest.replies.size() == oldest.count) {
      queue.removeFirst();
      oldest.future.complete(oldest.replies);
    }
  }

  void answerAll(Reply reply) {
    while (!queue.isEmpty()) {
      answer(reply);
    }
  }

  void failAll(Exception cause) {
    while (!queue.isEmpty()) {
      queue.removeFirst().future.completeExceptionally(cause);
    }
  }
}
