package io.nilwatch.upstream;

import io.netty.channel.EventLoop;
import io.nilwatch.resp.Batch;
import io.nilwatch.resp.Reply;
import io.nilwatch.session.Credentials;
import io.nilwatch.session.Health;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Asks a server, on one connection, whether it runs commands. Redis says {@code NOAUTH} and {@code
 * NOPERM} before it would say {@code LOADING}, so after those it tries a client's login, and then
 * {@code INFO}.
 */
@SuppressWarnings("FutureReturnValueIgnored")
final class HealthCheck {
  private static final long TIMEOUT_MILLIS = 1500;

  private final OwnConnection connection;
  private final EventLoop loop;
  private final Function<Credentials, CompletableFuture<?>> logIn;
  private @Nullable CompletableFuture<Health> asked;
  private @Nullable Credentials tried;

  HealthCheck(
      OwnConnection connection, EventLoop loop, Function<Credentials, CompletableFuture<?>> logIn) {
    this.connection = connection;
    this.loop = loop;
    this.logIn = logIn;
  }

  /**
   * Never fails. Callers that ask together share one answer.
   *
   * @param spare the login to try if the connection's own is not enough
   */
  CompletableFuture<Health> ask(@Nullable Credentials spare) {
    if (asked == null || connection.isIdle()) {
      CompletableFuture<Health> answer = ping(spare);
      loop.schedule(() -> answer.complete(Health.DOWN), TIMEOUT_MILLIS, TimeUnit.MILLISECONDS);
      asked = answer;
    }
    return asked;
  }

  private CompletableFuture<Health> ping(@Nullable Credentials spare) {
    return send("PING")
        .thenCompose(
            pong -> {
              boolean refused = pong.isError("NOAUTH") || pong.isError("NOPERM");
              if (refused && spare != null && !spare.equals(tried)) {
                tried = spare;
                return logIn.apply(spare).thenCompose(done -> ping(spare));
              }
              return pong.isError("NOPERM")
                  ? send("INFO", "persistence").thenApply(HealthCheck::healthIn)
                  : CompletableFuture.completedFuture(healthIn(pong));
            });
  }

  private CompletableFuture<Reply> send(String... command) {
    return connection.send(Batch.of(command)).thenApply(replies -> replies.get(0));
  }

  private static Health healthIn(Reply reply) {
    if (reply.equals(OwnConnection.LOST)) {
      return Health.DOWN;
    }
    if (reply.isError("LOADING") || reply.text().lines().anyMatch("loading:1"::equals)) {
      return Health.LOADING;
    }
    return reply.isError() ? Health.UNPROVEN : Health.SERVING;
  }
}
