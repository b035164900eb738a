package io.nilwatch.tracking;

import io.nilwatch.resp.Batch;
import io.nilwatch.resp.Reply;
import io.nilwatch.session.Credentials;
import io.nilwatch.time.Scheduler;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What a tracker needs from the outside. Everything completes on the event loop. */
public interface TrackerAccess extends Scheduler {
  /** A RESP3 connection of the proxy's own. */
  interface Line {
    /** Never fails: if the connection is lost or too slow, every reply is an error. */
    CompletableFuture<List<Reply>> send(Batch batch);

    /** Whether so much is unanswered that nothing optional should be added. */
    boolean isCongested();

    boolean isOpen();

    /** The reply to its login, which says what the server was then. */
    Reply hello();

    /** The server's number for this connection. */
    default long id() {
      Reply id = hello().field("id");
      return id.type() == ':' ? id.number() : 0;
    }

    /** As it was at the login. */
    default boolean isOnReplica() {
      return hello().field("role").text().equals("replica");
    }

    /**
     * For a command that the proxy can do without. Gives the last of the replies, or a recent
     * refusal of this right without sending anything.
     */
    CompletableFuture<Reply> ask(String right, Supplier<CompletableFuture<List<Reply>>> send);

    default CompletableFuture<Reply> ask(String... command) {
      return ask(command[0], () -> send(Batch.of(command)));
    }

    void onPush(Consumer<Reply> listener);

    void onClose(Runnable listener);

    void close();
  }

  /** Gives null if the server cannot be reached, is too old or refuses the credentials. */
  CompletableFuture<@Nullable Line> open(Credentials credentials);

  /** Its {@code host:port}, or its socket's path. */
  String server();

  void warn(String message);
}
