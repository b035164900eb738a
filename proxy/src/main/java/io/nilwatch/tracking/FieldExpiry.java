package io.nilwatch.tracking;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.nilwatch.resp.Reply;
import io.nilwatch.session.ServerInfo;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The expiry of a hash's field aborts a watch and leaves the key in place, just as an outside write
 * does. No server tells which it was, so this can only rule the expiry out.
 */
final class FieldExpiry {
  /** Valkey says that it is Redis 7.2.4 in its compatibility mode, whatever its own version. */
  private static final String POSED = "redis 7.2.4";

  private static final Pattern NEVER = Pattern.compile("redis (6|7\\.[0-2])\\..*|valkey [78]\\..*");

  private static final Set<String> WITHOUT_FIELDS =
      Set.of("string", "list", "set", "zset", "stream");

  /** Null for a server whose fields never expire. */
  private final @Nullable Statistic expiries;

  FieldExpiry(TrackerAccess.Line line, TrackerAccess access) {
    ServerInfo server = ServerInfo.fromHello(line.hello());
    expiries =
        canHappenOn(server)
            ? new Statistic(line, access, "stats", stats -> countIn(stats, server))
            : null;
  }

  /** True only if it is certain that no field of the key has expired since then. */
  CompletableFuture<Boolean> isRuledOut(long since, Supplier<CompletableFuture<Reply>> typeOfKey) {
    return expiries == null
        ? completedFuture(true)
        : expiries
            .noneSince(since)
            .thenCompose(none -> none ? completedFuture(true) : hasNoFields(typeOfKey.get()));
  }

  /** Asked last, since {@code TYPE} counts as a hit. */
  private static CompletableFuture<Boolean> hasNoFields(CompletableFuture<Reply> type) {
    return type.thenApply(reply -> WITHOUT_FIELDS.contains(reply.text()));
  }

  static boolean canHappenOn(ServerInfo server) {
    return release(server).equals(POSED) || !NEVER.matcher(release(server)).matches();
  }

  /** -1 if the server withholds it. One that may be a real Redis 7.2 has no such count. */
  static long countIn(Reply stats, ServerInfo server) {
    long count = ServerInfo.numberIn(stats, "expired_(?:subkeys|fields)");
    return release(server).equals(POSED) && ServerInfo.numberIn(stats, "expired_keys") >= 0
        ? Math.max(0, count)
        : count;
  }

  private static String release(ServerInfo server) {
    return server.product() + " " + server.version();
  }
}
