package io.nilwatch.micro;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.util.internal.PlatformDependent;
import io.nilwatch.attribution.Attribution;
import io.nilwatch.attribution.ServerAccess;
import io.nilwatch.attribution.ServerId;
import io.nilwatch.command.BuiltinCommands;
import io.nilwatch.command.CommandTable;
import io.nilwatch.enforcement.SharedRules;
import io.nilwatch.engine.ConnectionEngine;
import io.nilwatch.engine.EngineFactory;
import io.nilwatch.engine.ReadAheadBudget;
import io.nilwatch.engine.RelayedSocket;
import io.nilwatch.engine.Server;
import io.nilwatch.event.Event.Count;
import io.nilwatch.event.EventSink;
import io.nilwatch.guard.GuardPolicy;
import io.nilwatch.guard.Rescue;
import io.nilwatch.guard.SidePool;
import io.nilwatch.orphan.Orphans;
import io.nilwatch.orphan.WindowTable;
import io.nilwatch.redaction.KeyText;
import io.nilwatch.rules.RulePolicy;
import io.nilwatch.session.Client;
import io.nilwatch.session.Credentials;
import io.nilwatch.session.Health;
import io.nilwatch.session.RequestPool;
import io.nilwatch.session.ServerInfo;
import io.nilwatch.time.Scheduler;
import io.nilwatch.topology.Rewriter;
import io.nilwatch.topology.Translator;
import io.nilwatch.tracking.AttributionPolicy;
import io.nilwatch.turn.TurnPolicy;
import io.nilwatch.turn.Turns;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;

/** Makes engines with the default rules, no timer that fires, and no connection of their own. */
final class Engines implements Server, Scheduler {
  private static final Duration SECOND = Duration.ofSeconds(1);

  long firstTryCommits;
  private final ServerInfo info = new ServerInfo("redis", "7.0.0", "standalone");
  private final EventSink events =
      stub(
          EventSink.class,
          (self, event, values) -> firstTryCommits += values[0] == Count.FIRST_TRY_COMMIT ? 1 : 0);
  private final Attribution attribution =
      new Attribution(unused(ServerAccess.class), events, new AttributionPolicy(false, null));
  private long now;

  ConnectionEngine connect() {
    EngineFactory factory =
        new EngineFactory(
            new GuardPolicy(
                GuardPolicy.Lingering.RELEASE,
                SECOND,
                GuardPolicy.ReleaseWith.UNWATCH,
                List.of(),
                List.of()),
            new Rescue(),
            SharedRules.create(
                new RulePolicy(Map.of(), Map.of(), SECOND, 10, 50, false, false),
                new KeyText(List.of(), List.of()),
                events,
                this,
                Runnable::run),
            new RequestPool(),
            new Orphans(WindowTable.inMemory(), SECOND, this, this::health, events),
            new Turns(new TurnPolicy(List.of(), SECOND), null, this, unused(EventSink.class)),
            null,
            this,
            ByteBufAllocator.DEFAULT,
            new ReadAheadBudget(PlatformDependent.maxDirectMemory()),
            events);
    Translator translator = new Translator((names, standing) -> 1, "proxy", "redis", false, false);
    Rewriter rewriter = new Rewriter(translator, this::info, false);
    return factory.connect(
        new Client(1, "bench", null, null),
        new EngineFactory.Route(
            new Sink(), new Sink(), this, rewriter, link -> unused(SidePool.class)));
  }

  private static <T> T stub(Class<T> type, InvocationHandler handler) {
    return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
  }

  private static <T> T unused(Class<T> type) {
    return stub(
        type,
        (self, method, values) -> {
          throw new IllegalStateException("A calm attempt called " + method);
        });
  }

  @Override
  public long now() {
    return now += 1000;
  }

  @Override
  public Future<?> schedule(Runnable task, long delayNanos) {
    return new CompletableFuture<>();
  }

  @Override
  public void afterPass(Runnable task) {
    throw new IllegalStateException("A calm attempt was held up");
  }

  @Override
  public String name() {
    return "redis:6379";
  }

  @Override
  public ServerInfo info() {
    return info;
  }

  @Override
  public ServerId id() {
    return ServerId.UNKNOWN;
  }

  @Override
  public CommandTable commands() {
    return BuiltinCommands.TABLE;
  }

  @Override
  public boolean discardsOnExecArgument() {
    return true;
  }

  @Override
  public CompletableFuture<Health> health() {
    return CompletableFuture.completedFuture(Health.SERVING);
  }

  @Override
  public void onLogin(Credentials credentials) {}

  @Override
  public Attribution attribution() {
    return attribution;
  }

  private static final class Sink implements RelayedSocket {
    @Override
    public void write(ByteBuf bytes, int from, int length) {}

    @Override
    public boolean keepsUp() {
      return true;
    }

    @Override
    public boolean isWritable() {
      return true;
    }

    @Override
    public long bytesBeforeWritable() {
      return 0;
    }

    @Override
    public void setReading(boolean reading) {}

    @Override
    public void setPaused(boolean paused) {}

    @Override
    public void endOutput() {}

    @Override
    public void close() {}
  }
}
