package io.nilwatch.upstream;

import io.netty.channel.EventLoop;
import io.nilwatch.attribution.Attribution;
import io.nilwatch.attribution.ServerId;
import io.nilwatch.command.BuiltinCommands;
import io.nilwatch.command.CommandTable;
import io.nilwatch.command.ServerCommands;
import io.nilwatch.event.OperatorLog;
import io.nilwatch.guard.Rewinder;
import io.nilwatch.resp.Batch;
import io.nilwatch.resp.Reply;
import io.nilwatch.session.Credentials;
import io.nilwatch.session.Health;
import io.nilwatch.session.ServerInfo;
import io.nilwatch.time.BackOff;
import io.nilwatch.transport.Dialer;
import io.nilwatch.transport.Loop;
import io.nilwatch.transport.Transport;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Learns what the server is and which commands it has, and notices when it comes and goes. It keeps
 * one connection open for that, which is silent unless readiness is asked for.
 */
@SuppressWarnings("FutureReturnValueIgnored")
public final class Discovery {
  /** More questions for a server that has just been found. */
  @FunctionalInterface
  public interface Survey {
    Survey NONE = (connection, dialer, info) -> CompletableFuture.completedFuture(true);

    CompletableFuture<?> run(OwnConnection connection, Dialer dialer, ServerInfo info);
  }

  private static final long FIRST_TRY_MILLIS = 1000;

  private final Dialer dialer;
  private final Logins logins;
  private final EventLoop loop;
  private final Executor background;
  private final OperatorLog events;
  private final Attribution attribution;
  private final Survey survey;
  private final boolean identifies;
  private final ServerIdentity identity;
  private final CompletableFuture<Boolean> firstTry = new CompletableFuture<>();

  private ServerInfo info = ServerInfo.UNKNOWN;
  private CommandTable commands = BuiltinCommands.TABLE;
  private @Nullable OwnConnection standing;
  private @Nullable HealthCheck healthCheck;
  private @Nullable Credentials latestClient;
  private final BackOff unreachable = new BackOff(Duration.ofMillis(50), Duration.ofSeconds(1));

  /** For a server that answers, and then hangs up on one of the questions. */
  private final BackOff hangUps = new BackOff(Duration.ofMillis(50), Duration.ofSeconds(30));

  private boolean greeted;
  private boolean started;
  private boolean stopped;
  private boolean down;
  private boolean upToDate;
  private boolean learning;
  private boolean discardsOnExecArgument;
  private boolean warnedUnreachable;

  /**
   * Does nothing until {@link #start}.
   *
   * @param identifies whether to learn the {@link #id}, which only a fleet needs
   */
  Discovery(Node node, Loop loop, OperatorLog events, boolean identifies, Survey survey) {
    this.identifies = identifies;
    this.identity = new ServerIdentity(node.name());
    this.survey = survey;
    this.dialer = node.dialer();
    this.logins = node.logins;
    this.loop = loop.thread();
    this.background = loop.chores();
    this.events = events;
    this.attribution = node.attribution();
  }

  public ServerInfo info() {
    return info;
  }

  CommandTable commands() {
    return commands;
  }

  ServerId id() {
    return identity.id();
  }

  boolean discardsOnExecArgument() {
    return discardsOnExecArgument;
  }

  /**
   * Completes when the first try is over, however it went, or has taken too long. Clients wait for
   * that, so that the first of them are already judged by the server's own mode and commands.
   */
  public CompletableFuture<Boolean> start() {
    if (!started) {
      started = true;
      loop.schedule(() -> firstTry.complete(false), FIRST_TRY_MILLIS, TimeUnit.MILLISECONDS);
      connect();
    }
    return firstTry;
  }

  public void stop() {
    stopped = true;
  }

  public boolean isStarted() {
    return started;
  }

  /** Whether the last try to connect failed. */
  public boolean isDown() {
    return down;
  }

  private void connect() {
    greeted = false;
    OwnConnection.open(dialer)
        .thenCompose(connection -> learn(connection, ownUser()).thenApply(known -> connection))
        .whenComplete(
            (connection, failure) -> {
              down = failure != null;
              if (failure == null) {
                standing = connection;
                healthCheck =
                    new HealthCheck(
                        connection,
                        loop,
                        as -> logins.logIn(connection, Purpose.DISCOVERY, logins.userOf(as)));
                BackOff pauses = greeted && !connection.isOpen() ? hangUps : unreachable;
                connection.onClose(() -> reconnect(pauses));
              } else {
                onUnreachable(failure);
              }
              firstTry.complete(true);
            });
  }

  private void onUnreachable(Throwable failure) {
    upToDate = false;
    if (!warnedUnreachable && !loop.isShuttingDown()) {
      warnedUnreachable = true;
      Throwable cause = failure;
      while (cause.getCause() != null) {
        cause = cause.getCause();
      }
      String reason = Transport.reason(cause);
      events.onWarning("Cannot reach Redis at %s (%s); waiting for it.".formatted(dialer, reason));
    }
    reconnect(unreachable);
  }

  private void reconnect(BackOff pauses) {
    standing = null;
    healthCheck = null;
    identity.onConnectionLost();
    if (!stopped && !loop.isShuttingDown()) {
      if (pauses.equals(unreachable)) {
        hangUps.reset();
      }
      long pause = pauses.onFailure(System.nanoTime());
      loop.schedule(this::connect, pause, TimeUnit.NANOSECONDS);
    }
  }

  /** A connection that is logged in is logged in again by {@link Logins}. */
  void onOwnLoginChanged() {
    if (standing != null && Passwords.isRefusal(standing.hello())) {
      standing.close();
    }
  }

  /** A balancer may have sent the new connection to another server than it sent the last. */
  public void onClientConnected() {
    User as = identity.expire();
    if (as != null) {
      offer(as);
    }
  }

  /** A server with a password tells nothing until a client has shown how to log in. */
  void onLogin(Credentials ofClient) {
    latestClient = ofClient.equals(Credentials.NONE) ? latestClient : ofClient;
    offer(logins.userOf(ofClient));
  }

  private User ownUser() {
    return logins.userOf(dialer.ownLogin());
  }

  private void offer(User ofClient) {
    boolean wanted = !upToDate || (identifies && identity.isDue());
    if (wanted
        && !learning
        && !hangUps.isPausing(System.nanoTime())
        && ofClient.may(Purpose.DISCOVERY)) {
      learning = true;
      OwnConnection.open(dialer)
          .thenCompose(connection -> learn(connection, ofClient).thenRun(connection::close))
          .whenComplete((result, failure) -> learning = false);
    }
  }

  private CompletableFuture<?> learn(OwnConnection connection, User as) {
    return logins
        .logIn(connection, Purpose.DISCOVERY, as)
        .thenCompose(
            hello -> {
              if (hello.isError() && !hello.isError("ERR unknown command")) {
                onRefused(hello, as);
                return CompletableFuture.completedFuture(false);
              }
              greeted = true;
              unreachable.reset();
              ServerInfo found =
                  hello.isError() ? ServerInfo.WITHOUT_HELLO : ServerInfo.fromHello(hello);
              boolean known = upToDate && found.saysSameHelloAs(info);
              info = known ? info : found;
              if (as.equals(logins.userOf(Credentials.NONE))) {
                // Its clients will send no login, which is what otherwise opens a tracker.
                attribution.expect(Credentials.NONE);
              }
              return identify(connection)
                  .thenCompose(
                      done ->
                          known
                              ? CompletableFuture.completedFuture(true)
                              : learnCommands(connection));
            });
  }

  private CompletableFuture<?> identify(OwnConnection connection) {
    return identifies && !info.sentinel()
        ? identity.read(connection)
        : CompletableFuture.completedFuture(true);
  }

  private void onRefused(Reply error, User as) {
    if (error.isError("NOAUTH") && warnedUnreachable) {
      warnedUnreachable = false;
      events.onInfo("Redis at %s is reachable.".formatted(dialer));
    } else if (error.isError("WRONGPASS") && as.equals(ownUser())) {
      as.warnOnce(
          Purpose.DISCOVERY.name(),
          "Redis at %s refuses the user or password given with --upstream. Clients' own still work."
              .formatted(dialer));
    }
  }

  private CompletableFuture<Boolean> learnCommands(OwnConnection connection) {
    return connection
        .send(Batch.of("COMMAND").addAll(Rewinder.abortingExec()))
        .thenApply(
            replies -> {
              // Outside MULTI, a server that ignores or understands the argument says only ERR.
              discardsOnExecArgument = replies.get(1).isError("EXECABORT");
              return replies.get(0);
            })
        .thenCompose(
            reply ->
                CompletableFuture.supplyAsync(() -> ServerCommands.read(reply), background)
                    .thenApplyAsync(table -> onLearnt(table, reply), loop))
        .thenCompose(learnt -> survey.run(connection, dialer, info))
        .thenApply(surveyed -> true);
  }

  private boolean onLearnt(CommandTable table, Reply reply) {
    commands = table;
    info = info.withCommands(reply);
    upToDate = !reply.isError("BUSY") && !reply.equals(OwnConnection.LOST);
    warnedUnreachable = false;
    events.onInfo(
        "Connected to %s %s%s at %s.%s"
            .formatted(
                info.product(),
                info.version(),
                info.cluster() || info.sentinel() ? " (" + info.mode() + ")" : "",
                dialer,
                reply.isError() ? " It refuses COMMAND, so the built-in table is used." : ""));
    if (info.isTooOld()) {
      events.onWarning("This server is older than Redis 6.2: watches are reported, not released.");
    }
    return true;
  }

  CompletableFuture<Health> health() {
    Credentials spare = latestClient == null ? null : dialer.loginFor(latestClient);
    return healthCheck == null
        ? CompletableFuture.completedFuture(Health.DOWN)
        : healthCheck.ask(
            spare == null || !logins.userOf(spare).may(Purpose.DISCOVERY) ? null : spare);
  }
}
