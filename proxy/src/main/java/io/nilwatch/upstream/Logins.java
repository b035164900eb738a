package io.nilwatch.upstream;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.netty.channel.Channel;
import io.nilwatch.event.OperatorLog;
import io.nilwatch.resp.Reply;
import io.nilwatch.session.Credentials;
import io.nilwatch.time.Scheduler;
import io.nilwatch.transport.Dialer;
import io.nilwatch.upstream.Passwords.Password;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Opens the proxy's own connections to one server, logs each in with the newest password that works
 * for its user, and does so again when there is a newer one. A client's connection is never given
 * one of these passwords.
 */
@SuppressWarnings("FutureReturnValueIgnored")
public final class Logins {
  private static final int MAX_USERS = 1024;
  private static final String LOGIN = "login";

  /** Every new client may bring a token of its own. */
  private static final long BETWEEN_RENEWALS = TimeUnit.SECONDS.toNanos(5);

  private final Cache<String, User> users =
      Caffeine.newBuilder().maximumSize(MAX_USERS).executor(Runnable::run).build();

  /** What each open connection was last logged in with. */
  private final Map<OwnConnection, Credentials> open = new HashMap<>();

  private final Dialer dialer;
  private final Scheduler scheduler;
  private final OperatorLog log;
  private boolean resting;

  public Logins(Dialer dialer, Scheduler scheduler, OperatorLog log) {
    this.dialer = dialer;
    this.scheduler = scheduler;
    this.log = log;
  }

  public User userOf(Credentials login) {
    User user = users.get(login.user(), name -> new User(login, scheduler, log));
    if (dialer.ownLogin().user().equals(login.user())) {
      user.passwords.addOldest(dialer.ownLogin());
    }
    return user;
  }

  /** The operator's user first. The default user may be open to all and allowed little. */
  public List<User> bestFor(Purpose purpose, int most) {
    User anonymous = userOf(Credentials.NONE);
    Stream<User> named =
        Stream.concat(Stream.of(userOf(dialer.ownLogin())), users.asMap().values().stream())
            .filter(user -> !user.equals(anonymous))
            .distinct()
            .sorted(Comparator.comparing(user -> !user.may(purpose)));
    return Stream.concat(named.limit(most), Stream.of(anonymous)).toList();
  }

  /**
   * The server has accepted this login from a client. One that is in use keeps its place, so that
   * two which both work do not take turns.
   */
  public void onAccepted(Credentials login) {
    Passwords passwords = userOf(login).passwords;
    if (!passwords.trusts(login)) {
      passwords.addNewest(login).works = true;
      renew();
    }
  }

  /** The server may not know the operator's new password yet. */
  public void onOwnLoginChanged() {
    userOf(dialer.ownLogin()).passwords.addNewest(dialer.ownLogin());
    renew();
  }

  /**
   * Dials, logs in and sets the connection up, and closes it if any of that fails. An {@link
   * ErrorReply} that is a refusal is remembered, and given again for a while without a dial.
   */
  public <T extends @Nullable Object> CompletableFuture<T> open(
      Purpose purpose,
      User user,
      Supplier<CompletableFuture<Channel>> dial,
      Function<OwnConnection, CompletableFuture<T>> setUp) {
    if (!user.may(purpose)) {
      return failedFuture(new CompletionException(new ErrorReply(user.refusalOf(purpose))));
    }
    return dial.get()
        .thenApply(OwnConnection::new)
        .thenCompose(
            connection ->
                // Nothing follows a login until it is answered, or it could run as the default
                // user.
                logIn(connection, purpose, user)
                    .thenAccept(hello -> ErrorReply.throwIfAny(List.of(hello)))
                    .thenCompose(loggedIn -> setUp.apply(connection))
                    .whenComplete(
                        (ready, failure) -> {
                          if (failure != null) {
                            connection.close();
                            user.note(purpose.name(), ErrorReply.in(failure));
                          }
                        }));
  }

  /** Gives the last reply to {@code HELLO}, and leaves the connection open whatever that is. */
  public CompletableFuture<Reply> logIn(OwnConnection connection, Purpose purpose, User user) {
    Password tried =
        Objects.requireNonNullElse(user.passwords.usable(scheduler.now()), user.passwords.newest());
    return connection
        .greet(user, purpose.hello(tried.login))
        .thenCompose(
            hello -> {
              tried.onAnswered(hello, scheduler.now());
              if (Passwords.isRefusal(hello) && user.passwords.usable(scheduler.now()) != null) {
                return logIn(connection, purpose, user);
              }
              if (!hello.isError()) {
                user.warnAgainOf(LOGIN);
                open.put(connection, tried.login);
                connection.onClose(() -> open.remove(connection));
                // A newer one may have come meanwhile.
                renew();
              }
              return completedFuture(hello);
            });
  }

  /** Once, until one of the user's logins has worked again. */
  void warnIfRefused(User user, Reply hello) {
    // A client that has not logged in may send a WATCH too.
    if (Passwords.isRefusal(hello) && !user.equals(userOf(Credentials.NONE))) {
      user.warnOnce(
          LOGIN,
          ("Redis at %s refuses the login of user '%s' (%s): the password may have expired or"
                  + " changed. Release and attribution for that user wait for a newer one, from a"
                  + " client or from --upstream-password-file.")
              .formatted(dialer, user.name(), hello.errorCode()));
    }
  }

  /**
   * Repeats while any connection is behind its user's newest password. One that may not work is
   * tried on one connection first.
   */
  private void renew() {
    if (resting) {
      return;
    }
    Set<Password> sent = new HashSet<>();
    Map.copyOf(open)
        .forEach(
            (connection, current) -> {
              Passwords passwords = userOf(current).passwords;
              resting |= !passwords.newest().login.equals(current);
              Password best = passwords.usable(scheduler.now());
              if (best != null && !best.login.equals(current) && (sent.add(best) || best.works)) {
                renew(connection, current, best);
              }
            });
    if (resting) {
      scheduler.schedule(
          () -> {
            resting = false;
            renew();
          },
          BETWEEN_RENEWALS);
    }
  }

  /** {@code AUTH} keeps a connection's watches, and one that fails changes nothing. */
  private void renew(OwnConnection connection, Credentials old, Password newer) {
    open.put(connection, newer.login);
    connection
        .logInAgain(newer.login)
        .thenAccept(
            reply -> {
              newer.onAnswered(reply, scheduler.now());
              if (reply.isError()) {
                open.replace(connection, newer.login, old);
              }
            });
  }
}
