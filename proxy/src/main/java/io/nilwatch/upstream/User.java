package io.nilwatch.upstream;

import static java.util.concurrent.CompletableFuture.completedFuture;

import io.nilwatch.event.OperatorLog;
import io.nilwatch.resp.Reply;
import io.nilwatch.session.Credentials;
import io.nilwatch.time.BackOff;
import io.nilwatch.time.Scheduler;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/**
 * One user of one server, and what the server has refused it. A refusal lands in the server's
 * {@code ACL LOG}, so it is not provoked again for a while, on any of the proxy's connections.
 *
 * <p>A right is a command's name, a {@link Purpose}'s or a {@link ServerFingerprint.Proof}'s.
 */
public final class User {
  private record Refusal(Reply reply, BackOff pauses) {}

  final Passwords passwords;
  private final Map<String, Refusal> refusals = new HashMap<>();
  private final Set<String> warnedOf = new HashSet<>();
  private final Scheduler clock;
  private final OperatorLog log;

  User(Credentials login, Scheduler clock, OperatorLog log) {
    passwords = new Passwords(login);
    this.clock = clock;
    this.log = log;
  }

  public String name() {
    return passwords.newest().login.effectiveUser();
  }

  /** Why a connection for this purpose is not worth a try now, or nil. */
  Reply refusalOf(Purpose purpose) {
    return passwords.usable(clock.now()) == null
        ? passwords.newest().refusal
        : refusalOf(purpose.name());
  }

  /** Nil if the right is worth a try. */
  Reply refusalOf(String right) {
    Refusal refusal = refusals.get(right);
    return refusal != null && refusal.pauses.isPausing(clock.now()) ? refusal.reply : Reply.NIL;
  }

  boolean may(Purpose purpose) {
    return !refusalOf(purpose).isError();
  }

  boolean may(String right) {
    return !refusalOf(right).isError();
  }

  /** Sends the commands unless the right is refused, and notes the reply to the last. */
  CompletableFuture<List<Reply>> tryRight(
      String right, Supplier<CompletableFuture<List<Reply>>> send) {
    return may(right)
        ? send.get()
            .thenApply(
                replies -> {
                  note(right, replies.get(replies.size() - 1));
                  return replies;
                })
        : completedFuture(List.of(refusalOf(right)));
  }

  /**
   * Returns whether it is a refusal, which unlike {@code BUSY} or {@code LOADING} will be the same
   * next time, with any password.
   */
  boolean note(String right, Reply reply) {
    boolean lasting =
        (reply.isError() && reply.text().contains("NOPERM"))
            || reply.isError("NOPROTO")
            || (reply.isError("ERR") && !Headroom.isRefusal(reply) && !Passwords.isRefusal(reply));
    if (lasting && may(right)) {
      Refusal earlier = refusals.get(right);
      BackOff pauses =
          earlier != null
              ? earlier.pauses
              : new BackOff(Duration.ofMinutes(1), Duration.ofMinutes(5));
      pauses.onFailure(clock.now());
      refusals.put(right, new Refusal(reply, pauses));
    }
    return lasting;
  }

  /** The server has answered, and that was of no use. */
  void noteUseless(String right) {
    note(right, new Reply('-', "ERR of no use", List.of()));
  }

  void warnOnce(String topic, String message) {
    if (warnedOf.add(topic)) {
      log.onWarning(message);
    }
  }

  void warnAgainOf(String topic) {
    warnedOf.remove(topic);
  }
}
