package io.nilwatch.upstream;

import io.nilwatch.resp.Reply;
import io.nilwatch.session.Credentials;
import io.nilwatch.time.BackOff;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * One user's latest passwords, since each may be a token that expires. Only one that the server has
 * accepted from a client, or that the operator gave, gets here.
 */
final class Passwords {
  private static final int MAX = 4;
  private static final Pattern REFUSAL =
      Pattern.compile("WRONGPASS|NOAUTH|ERR (?!unknown command).*(?i:password|token)");

  /** A password, and how it has fared. */
  static final class Password {
    final Credentials login;

    /** A refusal lands in the server's {@code ACL LOG}. */
    private final BackOff refusals = new BackOff(Duration.ofSeconds(10), Duration.ofMinutes(5));

    Reply refusal = Reply.NIL;
    boolean works;

    private Password(Credentials login) {
      this.login = login;
    }

    void onAnswered(Reply reply, long now) {
      if (isRefusal(reply)) {
        works = false;
        refusal = reply;
        refusals.onFailure(now);
      } else if (!reply.isError()) {
        works = true;
        refusals.reset();
      }
    }
  }

  private final Deque<Password> newestFirst = new ArrayDeque<>(1);

  Passwords(Credentials first) {
    addOldest(first);
  }

  /** Whether the server has refused the login itself, and not a command. */
  static boolean isRefusal(Reply reply) {
    return reply.isError() && REFUSAL.matcher(reply.text()).lookingAt();
  }

  Password addNewest(Credentials login) {
    newestFirst.removeIf(known -> known.login.equals(login));
    while (newestFirst.size() >= MAX) {
      newestFirst.removeLast();
    }
    newestFirst.addFirst(new Password(login));
    return newest();
  }

  void addOldest(Credentials login) {
    if (newestFirst.stream().noneMatch(known -> known.login.equals(login))) {
      newestFirst.addLast(new Password(login));
    }
  }

  /** Whether it is here, and was not refused the last time. */
  boolean trusts(Credentials login) {
    return newestFirst.stream()
        .anyMatch(known -> known.login.equals(login) && !known.refusals.hasFailed());
  }

  Password newest() {
    return newestFirst.getFirst();
  }

  /** The newest that has not been refused lately. */
  @Nullable Password usable(long now) {
    return newestFirst.stream()
        .filter(known -> !known.refusals.isPausing(now))
        .findFirst()
        .orElse(null);
  }
}
