package io.nilwatch.upstream;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.nilwatch.resp.Reply;
import io.nilwatch.session.Credentials;
import io.nilwatch.session.OperatorLog;
import java.time.Duration;
import java.util.List;

/**
 * Remembers what the server lets each user do on a side connection. A refusal lands in the server's
 * {@code ACL LOG}, so it is not provoked again for a while.
 */
final class AclCache {
  private static final int MAX_ENTRIES = 1024;
  private static final Duration RETRY_AFTER = Duration.ofMinutes(5);

  private final Cache<Credentials, Boolean> mayRelease = expiring();
  private final Cache<String, Boolean> refusedOptions = expiring();
  private final Cache<String, Boolean> warnedUsers =
      Caffeine.newBuilder().maximumSize(MAX_ENTRIES).executor(Runnable::run).build();
  private final OperatorLog events;

  AclCache(OperatorLog events) {
    this.events = events;
  }

  private static <K> Cache<K, Boolean> expiring() {
    return Caffeine.newBuilder()
        .maximumSize(MAX_ENTRIES)
        .expireAfterWrite(RETRY_AFTER)
        .executor(Runnable::run)
        .build();
  }

  /** Unlike {@code BUSY} or {@code LOADING}, these will be the same next time. */
  private static boolean isRefusal(Reply reply) {
    return reply.isError("NOAUTH")
        || reply.isError("WRONGPASS")
        || (reply.isError() && reply.text().contains("NOPERM"))
        || (reply.isError("ERR") && !reply.isError("ERR max number"));
  }

  boolean isRefused(Credentials credentials) {
    return Boolean.FALSE.equals(mayRelease.getIfPresent(credentials));
  }

  boolean isProven(Credentials credentials) {
    return Boolean.TRUE.equals(mayRelease.getIfPresent(credentials));
  }

  void noteProven(Credentials credentials) {
    mayRelease.put(credentials, true);
  }

  /** The replies to commands without which no watch can be released. */
  void noteNeeded(Credentials credentials, List<Reply> replies) {
    Reply error = replies.stream().filter(Reply::isError).findFirst().orElse(Reply.NIL);
    if (!isRefusal(error)) {
      return;
    }
    mayRelease.put(credentials, false);
    String user = credentials.effectiveUser();
    if (warnedUsers.asMap().put(user, true) == null) {
      events.onWarning(
          ("Redis refuses a side connection of user '%s' (%s), so that user's lingering watches"
                  + " stay in place. A release needs WATCH, UNWATCH, MULTI, EXEC and DISCARD.")
              .formatted(user, error.errorCode()));
    }
  }

  void noteProbeUnproven(Credentials credentials) {
    mayRelease.put(credentials, false);
    String user = credentials.effectiveUser();
    if (warnedUsers.asMap().put(user, true) == null) {
      boolean asked = mayRun(credentials, "INFO");
      events.onWarning(
          ("Lingering watches of user '%s' stay in place: nothing shows that an empty transaction"
                  + " gets to the server that has the watch. %s")
              .formatted(
                  user,
                  asked
                      ? "Behind a sharding proxy it may not."
                      : "Grant +info, or from Redis 7.0 on +client|info."));
    }
  }

  void warnOfUnprovenServer(Credentials credentials) {
    String user = credentials.effectiveUser();
    if (warnedUsers.asMap().put(user, true) == null) {
      events.onWarning(
          ("Redis refuses COMMAND to user '%s', and INFO cannot stand in, so lingering watches stay"
                  + " in place: nothing proves that a side connection has reached the client's"
                  + " server. Grant +command.")
              .formatted(user));
    }
  }

  boolean mayRun(Credentials credentials, String command) {
    return refusedOptions.getIfPresent(command + " " + credentials.effectiveUser()) == null;
  }

  /** The reply to a command that the proxy can do without. */
  void noteOptional(Credentials credentials, String command, Reply reply) {
    if (isRefusal(reply)) {
      refusedOptions.put(command + " " + credentials.effectiveUser(), true);
    }
  }
}
