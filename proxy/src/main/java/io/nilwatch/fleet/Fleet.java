package io.nilwatch.fleet;

import io.nilwatch.attribution.Peers;
import io.nilwatch.attribution.RecentWrites;
import io.nilwatch.event.EventSink;
import io.nilwatch.event.PeersHeard;
import io.nilwatch.redaction.KeyText;
import io.nilwatch.session.Credentials;
import io.nilwatch.transport.Loop;
import io.nilwatch.transport.PasswordFile;
import io.nilwatch.turn.TurnChannel;
import io.nilwatch.upstream.FleetAccess;
import java.net.SocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * This sidecar's part in a fleet. Sealing, parsing and the connection have a thread of their own,
 * so whatever happens to the fleet, the relay's thread only looks up writes.
 */
@SuppressWarnings("FutureReturnValueIgnored")
public final class Fleet implements FleetAccess, AutoCloseable {
  private static final long VIEW_PATIENCE = TimeUnit.SECONDS.toNanos(2);
  private static final long GOODBYE_PATIENCE_MILLIS = 500;

  /**
   * For the replies of all members together, well under Redis's limit on a subscriber's backlog.
   */
  private static final int VIEW_BYTES = 2 * 1024 * 1024;

  private static final int VIEW_BYTES_OF_ONE = 256 * 1024;

  private final SharedClock clock = new SharedClock();
  private final FleetSettings settings;
  private final Loop relay;
  private final Loop loop;
  private final RecentWrites writes;
  private final WriterQuestions questions;
  private final WriterExchange exchange;
  private final TurnExchange turns;
  private final LoadBudget budget;
  private final FleetView.Source views;
  private final EventSink events;
  private final Messenger messenger;
  private final ChannelConnection connection;
  private final ChannelSearch search;
  private List<Object> latestLogin = List.of();

  public Fleet(
      FleetSettings settings,
      Loop relay,
      FleetView.Source views,
      KeyText keyText,
      EventSink events) {
    this.settings = settings;
    this.relay = relay;
    this.views = views;
    this.events = events;
    loop = new Loop("nilwatch-fleet", events::onBug);
    long seed = settings.secret().digestSeed();
    budget = new LoadBudget(System.nanoTime());
    writes = new RecentWrites(seed);
    exchange = new WriterExchange(clock, loop, keyText);
    search = new ChannelSearch(settings.network(), loop, events);
    PasswordFile file = settings.network().passwordFile();
    if (file != null) {
      file.onChange(() -> loop.afterPass(search::onOwnLoginChanged));
    }
    connection = new ChannelConnection(search, clock, loop, events);
    messenger = new Messenger(settings, connection, clock, budget, loop, this::respond, events);
    questions = new WriterQuestions(seed, budget, messenger::size, relay, this::askWriters);
    turns = new TurnExchange(seed, loop, relay.thread(), messenger);
  }

  /** In the background, and again whenever it has to. */
  public void join() {
    loop.afterPass(() -> connection.join(messenger));
  }

  /** How far the fleet's clock, which is Redis's, is ahead of this host's. */
  public long clockAheadMillis() {
    return clock.aheadMillis();
  }

  /** To be listened to before it joins. */
  public TurnChannel turns() {
    return turns;
  }

  @Override
  public Peers peers() {
    return questions;
  }

  @Override
  public RecentWrites writes() {
    return writes;
  }

  @Override
  public void onLogin(Credentials login, SocketAddress server) {
    List<Object> offer = List.of(login, server);
    if (settings.viaUpstream() && !offer.equals(latestLogin)) {
      latestLogin = offer;
      loop.afterPass(() -> search.loginsAt(server).onAccepted(login));
    }
  }

  /** A cluster node or Sentinel that the upstream has named. */
  public void onStandIn(SocketAddress address) {
    if (settings.viaUpstream()) {
      loop.afterPass(() -> search.addStandIn(address));
    }
  }

  private CompletableFuture<Peers.Answer> askWriters(List<Peers.Question> asked) {
    Peers.Answer none = WriterQuestions.unanswered(asked, PeersHeard.NONE);
    return loop.call(
            () ->
                messenger
                    .withFreshClock(
                        () -> messenger.askAll(exchange.request(asked), WriterQuestions.PATIENCE))
                    .thenApply(
                        replies -> replies == null ? none : exchange.answer(asked.size(), replies)))
        .exceptionally(
            bug -> {
              events.onBug(bug);
              return none;
            })
        // The clock is read first, and Redis may not answer that.
        .completeOnTimeout(
            none, WriterQuestions.PATIENCE + WriterQuestions.PATIENCE / 8, TimeUnit.NANOSECONDS)
        .thenApplyAsync(answer -> answer, relay.thread());
  }

  private CompletableFuture<Message.@Nullable Body> respond(Message.Body request) {
    if (request instanceof Message.AskWriters ask) {
      List<Peers.Question> asked = exchange.questionsOf(ask);
      return CompletableFuture.supplyAsync(() -> writes.answer(asked), relay.thread())
          .thenApplyAsync(exchange::reply, loop.thread());
    }
    if (request instanceof Message.AskView ask) {
      int maxBytes = Math.min(ask.maxBytes(), VIEW_BYTES_OF_ONE);
      return CompletableFuture.supplyAsync(
              () -> views.render(ask.view(), ask.limit(), maxBytes), loop.chores())
          .thenApplyAsync(Message.View::new, loop.thread());
    }
    return CompletableFuture.completedFuture(null);
  }

  /**
   * Asks every member for a part of its API. Never fails, and takes two seconds at most.
   *
   * @param view empty to learn only who is there
   */
  public CompletableFuture<FleetView> ask(String view, int limit) {
    return loop.call(
        () -> {
          if (!budget.allows(LoadBudget.Priority.VIEW, loop.now())) {
            return CompletableFuture.completedFuture(
                viewOf(null, "the fleet is past its budget for now"));
          }
          int maxBytes =
              view.isEmpty() ? 0 : Math.min(VIEW_BYTES / messenger.size(), VIEW_BYTES_OF_ONE);
          return messenger
              .askAll(new Message.AskView(view, limit, maxBytes), VIEW_PATIENCE)
              .thenApply(
                  replies ->
                      viewOf(
                          replies,
                          Objects.requireNonNullElse(
                              connection.problem(), "Redis did not answer")));
        });
  }

  private FleetView viewOf(Messenger.@Nullable Replies replies, String problemIfNone) {
    List<Member> members = new ArrayList<>();
    members.add(new Member(settings.name(), settings.release(), Member.Status.SELF, 0));
    members.addAll(messenger.members.list(loop.now()));
    List<FleetView.Gone> gone = messenger.members.gone(loop.now());
    if (replies == null) {
      return new FleetView(members, gone, List.of(), 0, problemIfNone);
    }
    List<FleetView.Part> parts = new ArrayList<>();
    for (Message message : replies.messages()) {
      if (message.body() instanceof Message.View view && !view.json().isEmpty()) {
        parts.add(new FleetView.Part(message.name(), view.json()));
      }
    }
    return new FleetView(members, gone, parts, replies.unanswered(), null);
  }

  /** Says goodbye, so that the others do not miss this member. */
  @Override
  public void close() {
    if (!loop.thread().isShuttingDown()) {
      loop.call(() -> messenger.leave().thenApply(sent -> true))
          .completeOnTimeout(false, GOODBYE_PATIENCE_MILLIS, TimeUnit.MILLISECONDS)
          .join();
    }
    loop.close();
  }
}
