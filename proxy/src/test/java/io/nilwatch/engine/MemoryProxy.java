package io.nilwatch.engine;

import static io.nilwatch.command.Requests.bytes;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.nilwatch.attribution.Attribution;
import io.nilwatch.attribution.Peers;
import io.nilwatch.attribution.ServerAccess;
import io.nilwatch.attribution.ServerId;
import io.nilwatch.command.BuiltinCommands;
import io.nilwatch.command.CommandTable;
import io.nilwatch.command.Glob;
import io.nilwatch.command.Key;
import io.nilwatch.enforcement.SharedRules;
import io.nilwatch.guard.GuardPolicy;
import io.nilwatch.guard.Rescue;
import io.nilwatch.guard.SideConnection;
import io.nilwatch.guard.SidePool;
import io.nilwatch.guard.Urgency;
import io.nilwatch.orphan.Orphans;
import io.nilwatch.orphan.WindowTable;
import io.nilwatch.redaction.KeyText;
import io.nilwatch.resp.Batch;
import io.nilwatch.resp.Reply;
import io.nilwatch.rules.Action;
import io.nilwatch.rules.Rule;
import io.nilwatch.rules.RulePolicy;
import io.nilwatch.session.Client;
import io.nilwatch.session.Credentials;
import io.nilwatch.session.Health;
import io.nilwatch.session.Profile;
import io.nilwatch.session.RequestPool;
import io.nilwatch.session.ServerInfo;
import io.nilwatch.session.Window;
import io.nilwatch.topology.Rewriter;
import io.nilwatch.topology.Translator;
import io.nilwatch.tracking.AttributionPolicy;
import io.nilwatch.tracking.TrackerAccess;
import io.nilwatch.turn.TurnChannel;
import io.nilwatch.turn.TurnPolicy;
import io.nilwatch.turn.Turns;
import java.nio.LongBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import redis.clients.jedis.Connection;

/** The real engine, with peers in memory and a clock that moves when told to. */
public final class MemoryProxy extends MemorySink implements AfterEachCallback {
  public static final Duration RELEASE_AFTER = Duration.ofSeconds(1);

  /** What one direction of one connection may read ahead; all together get four times as much. */
  public static final int READ_AHEAD = 256 * 1024;

  // The settings, which count until the first client connects.
  public long bytesForWatches = 1 << 20;
  public List<Glob> heal = List.of();
  public List<Glob> healAtOnce = List.of();
  public List<Glob> takeTurns = List.of();
  public Duration turnWait = Duration.ofMillis(500);
  public TurnChannel turnChannel;
  public Map<Rule, Action> actions = Map.of();
  public boolean forCheck;
  public boolean provokes;
  public ServerInfo info = new ServerInfo("redis", "7.0.0", "standalone");
  public Duration orphanTimeout = Duration.ofSeconds(40);

  public final ModelRedis redis = new ModelRedis();

  /** Opens a connection to the server, which a test may make a real one. */
  public Supplier<Function<List<String>, String>> server = () -> redis.new Connection()::run;

  public Health health = Health.SERVING;
  public boolean otherNodesAnswer;

  /** Whether the model leaves the clients' connections to the test. */
  public boolean answeredByHand;

  /** Asked whenever the model could answer a client's connection, or the side connections. */
  public BooleanSupplier answersNow = () -> true;

  /** What the model has run: a line for all that was in flight together. */
  public final List<String> roundTrips = new ArrayList<>();

  /** Those that are on loan. */
  public final List<Side> sides = new ArrayList<>();

  // How often attribution has tried to reach the server, and what it then gets.
  public int linesWanted;
  public TrackerAccess.Line line;

  private final ManualClock clock = new ManualClock();
  private final List<MemoryConnection> connections = new ArrayList<>();
  private final List<Runnable> sideWork = new ArrayList<>();
  private final List<String> inFlight = new ArrayList<>();
  private final long[] cells = new long[4096];
  private final WindowTable windows = new WindowTable(LongBuffer.wrap(cells));
  private final UnpooledByteBufAllocator buffers = new UnpooledByteBufAllocator(false);
  private final ReadAheadBudget readAhead = new ReadAheadBudget(32L * READ_AHEAD);
  private final Upstream upstream = new Upstream();
  private final Attribution attribution =
      new Attribution(upstream, this, new AttributionPolicy(true, null));
  private EngineFactory engines;

  public MemoryConnection connect() {
    return connectFrom("peer");
  }

  public MemoryConnection connectFrom(String address) {
    engines = engines == null ? start() : engines;
    Client client = new Client(connections.size() + 1, address, null, null);
    Translator translator = new Translator((names, standing) -> 1, "proxy", "redis", false, false);
    Rewriter rewriter = new Rewriter(translator, upstream::info, false);
    MemoryConnection connection =
        new MemoryConnection(
            this,
            (toClient, toServer) ->
                engines.connect(
                    client,
                    new EngineFactory.Route(
                        toClient, toServer, upstream, rewriter, link -> upstream)));
    connections.add(connection);
    return connection;
  }

  private EngineFactory start() {
    return new EngineFactory(
        new GuardPolicy(
            GuardPolicy.Lingering.RELEASE,
            RELEASE_AFTER,
            GuardPolicy.ReleaseWith.UNWATCH,
            heal,
            healAtOnce),
        new Rescue(),
        SharedRules.create(
            new RulePolicy(actions, Map.of(), RELEASE_AFTER, 10, 50, forCheck, provokes),
            new KeyText(List.of(), List.of()),
            this,
            clock,
            Runnable::run),
        new RequestPool(bytesForWatches),
        new Orphans(
            windows,
            orphanTimeout,
            clock,
            () -> completedFuture(otherNodesAnswer ? Health.SERVING : health),
            this),
        new Turns(new TurnPolicy(takeTurns, turnWait), turnChannel, clock, this),
        null,
        clock,
        buffers,
        readAhead,
        this);
  }

  public WindowTable windows() {
    return windows;
  }

  public Orphans orphans() {
    return engines.orphans();
  }

  public void settleFindings() {
    serve();
    engines.rules().settle();
  }

  public Turns turns() {
    return engines.turns();
  }

  public long bytesSpent() {
    return engines.requests().watchBudget().used();
  }

  long bytesReadAhead() {
    return readAhead.used();
  }

  public long now() {
    return clock.now();
  }

  public void pass(Duration time) {
    clock.advance(time, this::serve);
  }

  /** Time passes while the proxy does nothing, so its timers are late. */
  public void stall(Duration time) {
    clock.stall(time);
  }

  /** Ends the pass, and lets the model answer until nothing more is asked. */
  public void serve() {
    do {
      inFlight.clear();
      clock.endPass();
      connections.forEach(MemoryConnection::flush);
      clock.endPass();
      List<Runnable> work = new ArrayList<>();
      if (answersNow.getAsBoolean()) {
        work.addAll(sideWork);
        sideWork.clear();
      }
      for (MemoryConnection connection : connections) {
        String sent = answersNow.getAsBoolean() ? connection.toServer.take() : "";
        if (!sent.isEmpty() && !answeredByHand) {
          work.add(
              () -> connection.receive(String.join("", run("client", connection.redis, sent))));
        }
      }
      work.forEach(Runnable::run);
    } while (!inFlight.isEmpty() && roundTrips.add(String.join(" & ", inFlight)));
  }

  private List<String> run(String who, Function<List<String>, String> connection, String sent) {
    List<List<String>> commands = new ArrayList<>();
    for (ByteBuf in = bytes(sent); in.isReadable(); ) {
      commands.add(Reply.decode(in).items().stream().map(Reply::text).toList());
    }
    List<String> typed = commands.stream().map(words -> String.join(" ", words)).toList();
    inFlight.add(who + ": " + String.join(", ", typed));
    return commands.stream().map(connection).toList();
  }

  /** Closes every connection, and fails on a bug or on anything that is not given back. */
  public void finish() {
    health = Health.SERVING;
    answeredByHand = true;
    for (MemoryConnection connection : connections) {
      connection.toClient.stalled = false;
      connection.engine.onClientClosed();
    }
    pass(Duration.ofMinutes(5));
    assertThat(takeBugs()).isEmpty();
    assertThat(sides).as("side connections on loan").isEmpty();
    assertThat(engines == null ? 0 : bytesSpent()).as("bytes for watches").isZero();
    assertThat(bytesReadAhead()).as("bytes read ahead").isZero();
    assertThat(Arrays.stream(cells).filter(cell -> cell != 0)).as("the state file").isEmpty();
    assertThat(buffers.metric().usedHeapMemory() + buffers.metric().usedDirectMemory()).isZero();
  }

  @Override
  public void afterEach(ExtensionContext context) {
    finish();
  }

  /** A side connection to the model. */
  public final class Side implements SideConnection {
    private final Function<List<String>, String> connection = server.get();
    private Consumer<Window.State> onEnd = state -> {};
    private Runnable putBack = () -> {};
    private boolean lost;

    /** As when the server needs the room. */
    public void recall() {
      putBack.run();
    }

    public void lose() {
      lost = true;
      sideWork.add(() -> onEnd.accept(Window.State.LOST));
    }

    @Override
    public CompletableFuture<List<Reply>> send(Batch batch) {
      CompletableFuture<List<Reply>> answer = new CompletableFuture<>();
      String sent = new String(batch.toBytes(), ISO_8859_1);
      sideWork.add(
          () ->
              answer.complete(
                  run("side", connection, sent).stream()
                      .map(reply -> Reply.decode(bytes(lost ? "-ERR lost\r\n" : reply)))
                      .toList()));
      return answer;
    }

    @Override
    public CompletableFuture<Boolean> canProbe(Key key) {
      return completedFuture(true);
    }

    @Override
    public void hold(Key watched, Consumer<Window.State> onEnd, Runnable putBack) {
      this.onEnd = onEnd;
      this.putBack = putBack;
    }

    @Override
    public void giveBack() {
      onEnd = state -> {};
      assertThat(sides.remove(this)).as("on loan").isTrue();
    }
  }

  /** A standalone server that gives attribution no connection. */
  private final class Upstream implements Server, ServerAccess, SidePool {
    @Override
    public String name() {
      return "redis:6379";
    }

    @Override
    public String server() {
      return name();
    }

    @Override
    public ServerInfo info() {
      return info;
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
      return completedFuture(health);
    }

    @Override
    public void onLogin(Credentials credentials) {}

    @Override
    public Attribution attribution() {
      return attribution;
    }

    @Override
    public CompletableFuture<Line> open(Credentials as) {
      linesWanted++;
      return completedFuture(line);
    }

    @Override
    public ServerId id() {
      return ServerId.UNKNOWN;
    }

    @Override
    public Peers peers() {
      return null;
    }

    @Override
    public void warn(String message) {}

    @Override
    public long now() {
      return clock.now();
    }

    @Override
    public Future<?> schedule(Runnable task, long delayNanos) {
      return clock.schedule(task, delayNanos);
    }

    @Override
    public void afterPass(Runnable task) {
      clock.afterPass(task);
    }

    @Override
    public CompletableFuture<Loan> borrow(Profile session, Urgency urgency) {
      sides.add(new Side());
      return completedFuture(Loan.of(sides.get(sides.size() - 1)));
    }

    @Override
    public CompletableFuture<Boolean> mayInjectAs(Credentials credentials) {
      return completedFuture(true);
    }

    @Override
    public CompletableFuture<Boolean> rehearse(Credentials client, Batch batch) {
      return completedFuture(true);
    }

    @Override
    public boolean isCluster() {
      return false;
    }
  }
}
