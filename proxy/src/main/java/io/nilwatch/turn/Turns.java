package io.nilwatch.turn;

import io.nilwatch.attribution.ServerId;
import io.nilwatch.command.Glob;
import io.nilwatch.command.Key;
import io.nilwatch.event.Event;
import io.nilwatch.event.EventSink;
import io.nilwatch.event.WaitEnd;
import io.nilwatch.session.Client;
import io.nilwatch.time.Scheduler;
import io.nilwatch.time.TaskTimer;
import io.nilwatch.turn.TurnMessage.Ending;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One sidecar's turns: which keys are hot, who waits for them, and until when. */
@SuppressWarnings("FutureReturnValueIgnored")
public final class Turns {
  /** Deadlines are looked at this often, and only while somebody waits or holds. */
  static final long TICK = TimeUnit.MILLISECONDS.toNanos(10);

  /** How long after another sidecar's deadline its word is still waited for. */
  static final long GRACE = TimeUnit.MILLISECONDS.toNanos(50);

  /** While the clients' pool may be full, a wait is limited to this part of the declared one. */
  private static final int PART_IN_FULL_POOL = 5;

  private static final int NEAR_FRONT = 8;

  private static final UUID SELF = new UUID(0, 0);

  final HotKeys hotKeys;
  final PoolUse pool = new PoolUse();
  final EventSink events;
  private final TurnPolicy policy;
  final long longestWait;
  private final WaitLimit waitLimit;
  private final Scheduler scheduler;
  private final TurnOrder order;
  private final TurnQueue queue = new TurnQueue(this::onGranted);
  private final long seed;

  /** By their tickets' numbers. */
  private final Map<Long, Turn> own = new LinkedHashMap<>();

  /** The connections whose {@code WATCH} is held. */
  private final Set<TurnGate> held = new LinkedHashSet<>();

  /** When each sidecar was last heard, if that was within the grace. */
  private final Map<UUID, Long> heardAt = new HashMap<>();

  private long ticketsIssued;
  private final TaskTimer ticker;
  private long tickDueAt;
  private boolean stopped;

  /** The channel is null without a fleet. */
  public Turns(
      TurnPolicy policy, @Nullable TurnChannel channel, Scheduler scheduler, EventSink events) {
    this.policy = policy;
    this.scheduler = scheduler;
    this.events = events;
    ticker = new TaskTimer(scheduler::schedule, this::tick);
    longestWait = policy.longestWait().toNanos();
    waitLimit = new WaitLimit(longestWait);
    hotKeys = new HotKeys(scheduler);
    order = new TurnOrder(channel, SELF, scheduler, new Follower());
    seed = channel == null ? ThreadLocalRandom.current().nextLong() : channel.digestSeed();
    if (channel != null && areOn()) {
      channel.listen(order);
    }
  }

  /** Whether any key is to take turns. */
  public boolean areOn() {
    return !policy.keys().isEmpty() && !stopped;
  }

  /** Lets every waiter through, and holds no more. */
  public void stop() {
    stopped = true;
    List.copyOf(held).forEach(gate -> gate.letThrough(WaitEnd.LET_THROUGH));
  }

  /** The longest queues first. */
  public List<TurnView> views(int limit) {
    long now = scheduler.now();
    return hotKeys.all().stream()
        .filter(key -> key.name != null && (key.hotFor(now) > 0 || key.pausedFor(now) > 0))
        .sorted(Comparator.comparingInt(key -> -key.waiting.size()))
        .limit(limit)
        .map(key -> viewOf(key, now))
        .toList();
  }

  private TurnView viewOf(HotKey key, long now) {
    Turn holder = key.holder == null ? null : turnOf(key.holder.id);
    int here = (int) key.waiting.stream().filter(Turns::isOwn).count();
    return new TurnView(
        key.knownName(),
        key.database,
        key.holder != null,
        holder == null ? null : holder.client,
        here,
        key.waiting.size() - here,
        key.waiting.isEmpty() ? 0 : now - key.waiting.iterator().next().enteredAt,
        key.holdLimit.get(longestWait, now),
        key.pausedFor(now));
  }

  /** For digests that tell one name in two databases, or on two servers, apart. */
  long seedOf(ServerId server, int database) {
    return seed + server.best() + database * 0x9E3779B97F4A7C15L;
  }

  boolean matches(Key key) {
    return Glob.anyMatches(policy.keys(), key);
  }

  /** Whether a {@code WATCH} would have waited for too long by the next tick. */
  boolean isOverdue(long arrivedAt, long now) {
    return now + TICK - arrivedAt > waitLimit.get(now);
  }

  void onHangUp(long waited, long now) {
    if (waitLimit.onHangUp(waited, now)) {
      events.onWarning(
          "A client gave up after waiting %d ms for its turn, so waits are cut to %d ms for now. Keep --turn-wait below your clients' time-outs."
              .formatted(
                  TimeUnit.NANOSECONDS.toMillis(waited),
                  TimeUnit.NANOSECONDS.toMillis(waitLimit.get(now))));
    }
  }

  void onHeld(TurnGate gate) {
    held.add(gate);
    tickLater();
  }

  void onHoldOver(TurnGate gate) {
    held.remove(gate);
  }

  /** Null if there is no room. */
  @Nullable Turn enter(List<HotKey> keys, Client client, Consumer<WaitEnd> onWaitOver) {
    if (queue.isFull() || own.size() >= TurnQueue.MAX_TICKETS) {
      return null;
    }
    long now = scheduler.now();
    List<Long> digests = new ArrayList<>(keys.size());
    long holdLimit = 0;
    long hotFor = Long.MAX_VALUE;
    boolean mayGoWithNext = order.isShared();
    for (HotKey key : keys) {
      digests.add(key.digest);
      holdLimit = Math.max(holdLimit, key.holdLimit.get(longestWait, now));
      hotFor = Math.min(hotFor, key.hotFor(now));
      mayGoWithNext = mayGoWithNext && hasOwnTicketNearFront(key);
    }
    TurnMessage.Enter terms =
        new TurnMessage.Enter(++ticketsIssued, digests, longestWait, holdLimit, hotFor);
    Turn turn = new Turn(keys, client, terms, this, onWaitOver);
    own.put(terms.ticket(), turn);
    if (mayGoWithNext) {
      order.sayWithNext(terms);
    } else {
      say(terms);
    }
    return turn;
  }

  /** Of a long queue. Joining it when that ticket leaves saves a message and loses a few places. */
  private boolean hasOwnTicketNearFront(HotKey key) {
    return key.waiting.size() >= 2 * NEAR_FRONT
        && key.waiting.stream().limit(NEAR_FRONT).anyMatch(ticket -> turnOf(ticket.id) != null);
  }

  void leave(TurnMessage.Leave leave) {
    own.remove(leave.ticket());
    say(leave);
    // A waiter here need not hear that from the fleet.
    Ticket ticket = queue.find(new Ticket.Id(SELF, leave.ticket()));
    Ticket next = ticket == null ? null : TurnQueue.successorOf(ticket);
    Turn successor = next == null ? null : turnOf(next.id);
    if (successor != null) {
      successor.onGranted(false, scheduler.now());
    }
  }

  void afterPass(Runnable task) {
    scheduler.afterPass(task);
  }

  private void say(TurnMessage message) {
    order.say(message);
    tickLater();
  }

  private static boolean isOwn(Ticket ticket) {
    return ticket.id.sidecar().equals(SELF);
  }

  private @Nullable Turn turnOf(Ticket.Id id) {
    return id.sidecar().equals(SELF) ? own.get(id.number()) : null;
  }

  private void onGranted(Ticket ticket) {
    Turn turn = turnOf(ticket.id);
    if (turn != null) {
      turn.onGranted(ticket.grantedAt == ticket.enteredAt, ticket.grantedAt);
    }
  }

  private void onEnter(Ticket.Id id, TurnMessage.Enter terms, long now) {
    List<HotKey> keys = new ArrayList<>();
    for (long digest : terms.keys()) {
      HotKey key = hotKeys.findOrAdd(digest, now);
      if (key != null && key.pausedFor(now) == 0) {
        keys.add(key);
      }
    }
    if (keys.size() < terms.keys().size() || queue.isFull() || queue.find(id) != null) {
      letThrough(id);
      return;
    }
    for (HotKey key : keys) {
      key.keepHot(key.holder == null ? terms.hotFor() : HotKey.HOT_FOR, now);
    }
    queue.add(new Ticket(id, keys, terms, now), now);
  }

  private void onLeave(Ticket ticket, TurnMessage.Leave leave, long now) {
    boolean withdrawn = !ticket.granted || leave.ending() == Ending.WITHDRAWN;
    boolean needless = withdrawn || (leave.ending() == Ending.FINISHED && leave.changed() == 0);
    for (int i = 0; i < ticket.keys.size(); i++) {
      HotKey key = ticket.keys.get(i);
      if (key.pausedFor(now) > 0) {
        continue;
      }
      if (!withdrawn) {
        weigh(key, leave.ending(), (leave.changed() >> i & 1) != 0, Benefit.weightOf(ticket, now));
      }
      if (needless) {
        key.benefit.onNeedlessWait(ticket, key.waiting.size(), now);
      }
      // The ticket's sidecar speaks for all, who have kept the same account.
      if (isOwn(ticket) && key.benefit.pauseDue() > 0) {
        say(new TurnMessage.Pause(key.digest, key.benefit.pauseDue()));
      }
    }
    queue.remove(ticket, now);
  }

  private void weigh(HotKey key, Ending ending, boolean changed, double weight) {
    if (ending == Ending.CONFLICT) {
      key.earlyHandOver.onFailed();
    }
    if (changed) {
      key.earlyHandOver.onChanged();
      key.benefit.onUseful(weight);
    } else if (!key.waiting.isEmpty() && ending != Ending.CONFLICT) {
      key.benefit.onWasted(weight);
    } else if (!key.waiting.isEmpty()) {
      // Cut off from the fleet, most nils are expected: the other sidecars' clients cause them.
      key.benefit.onConflict(order.isCutOff() ? weight / 8 : weight);
    }
  }

  private void onPause(TurnMessage.Pause pause, long now) {
    HotKey key = hotKeys.findOrAdd(pause.key(), now);
    if (key == null) {
      return;
    }
    long length = Math.min(pause.length(), Benefit.LONGEST_PAUSE);
    if (key.name != null && key.pausedFor(now) == 0) {
      events.emit(new Event.TurnsPaused(key.name, length));
    }
    // The latest word holds. Sidecars that resumed one by one would each fail and pause again.
    key.pause(length, now);
    List<Ticket> waiting = List.copyOf(key.waiting);
    waiting.forEach(ticket -> letThrough(ticket.id));
    queue.removeAll(waiting, now);
  }

  private void letThrough(Ticket.Id id) {
    Turn turn = turnOf(id);
    if (turn != null) {
      turn.letThrough();
    }
  }

  private void tickLater() {
    if (ticker.start(TICK)) {
      tickDueAt = scheduler.now() + TICK;
    }
  }

  private void tick() {
    long dueAt = tickDueAt;
    long now = scheduler.now();
    order.checkEcho(now);
    long limit =
        Math.min(waitLimit.get(now), longestWait / (pool.mayBeFull(now) ? PART_IN_FULL_POOL : 1));
    for (TurnGate gate : new ArrayList<>(held)) {
      if (now + TICK - gate.heldArrivedAt() > limit) {
        gate.letThrough(WaitEnd.TIMEOUT);
      }
    }
    for (Turn turn : new ArrayList<>(own.values())) {
      turn.checkLimit(dueAt, now);
    }
    if (order.isShared()) {
      dropOverdue(now);
    }
    if (!held.isEmpty() || !own.isEmpty() || !queue.all().isEmpty() || order.awaitsEcho()) {
      tickLater();
    }
  }

  /** A sidecar that has died with the turn costs one wait, however many tickets it had. */
  private void dropOverdue(long now) {
    heardAt.values().removeIf(time -> now - time > GRACE);
    List<Ticket> overdue = new ArrayList<>();
    Set<UUID> silent = new HashSet<>();
    for (Ticket ticket : queue.all()) {
      UUID sidecar = ticket.id.sidecar();
      long due =
          ticket.granted
              ? ticket.grantedAt + ticket.terms.holdLimit()
              : ticket.enteredAt + ticket.terms.longestWait() + ticket.terms.holdLimit();
      if (!isOwn(ticket) && now - due > GRACE) {
        overdue.add(ticket);
        if (!heardAt.containsKey(sidecar)) {
          silent.add(sidecar);
        }
      }
    }
    if (!silent.isEmpty()) {
      queue.all().stream()
          .filter(ticket -> silent.contains(ticket.id.sidecar()))
          .forEach(overdue::add);
    }
    queue.removeAll(overdue, now);
  }

  private final class Follower implements TurnOrder.Follower {
    @Override
    public void apply(UUID sender, List<TurnMessage> messages) {
      long now = scheduler.now();
      heardAt.put(sender, now);
      for (TurnMessage message : messages) {
        if (message instanceof TurnMessage.Enter enter) {
          onEnter(new Ticket.Id(sender, enter.ticket()), enter, now);
        } else if (message instanceof TurnMessage.Pause pause) {
          onPause(pause, now);
        } else if (message instanceof TurnMessage.Leave leave) {
          Ticket ticket = queue.find(new Ticket.Id(sender, leave.ticket()));
          if (ticket != null) {
            onLeave(ticket, leave, now);
          }
        }
      }
      tickLater();
    }

    @Override
    public void onShared(boolean shared) {
      events.emit(new Event.TurnsShared(shared));
      queue.removeAll(
          queue.all().stream().filter(ticket -> !isOwn(ticket)).toList(), scheduler.now());
    }
  }
}
