package io.nilwatch.retry;

import io.nilwatch.event.EventSink;
import io.nilwatch.note.Site;
import io.nilwatch.session.Budget;
import io.nilwatch.session.Session;
import io.nilwatch.time.Scheduler;
import io.nilwatch.time.TaskTimer;
import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The open retry loops of all connections to one server, in their groups. */
@SuppressWarnings("FutureReturnValueIgnored")
public final class RetryLoops {
  private static final int MAX_GROUPS = 8192;
  private static final long SWEEP = TimeUnit.MILLISECONDS.toNanos(500);

  /** A group's empty tables. */
  private static final int BYTES_PER_GROUP = 512;

  private record Entry(LoopGroup group, Budget budget, long cost) {}

  final EventSink events;

  /** The server's {@code host:port}, or its socket's path. */
  final Supplier<String> server;

  private final Scheduler scheduler;
  private final Map<LoopIdentity, Entry> groups = new HashMap<>();
  private final TaskTimer sweeper;

  public RetryLoops(EventSink events, Supplier<String> server, Scheduler scheduler) {
    this.events = events;
    this.server = server;
    this.scheduler = scheduler;
    sweeper = new TaskTimer(scheduler::schedule, this::sweep);
  }

  boolean isEmpty() {
    return groups.isEmpty();
  }

  @Nullable LoopGroup find(LoopIdentity identity) {
    Entry entry = groups.get(identity);
    return entry == null ? null : entry.group;
  }

  /** Where one more loop can wait, or null if there is no room for it. */
  @Nullable LoopGroup open(LoopIdentity identity, Session session) {
    Budget budget = session.watches().budget();
    if ((identity.keys().isEmpty() && !identity.isNamed()) || !budget.hasPlenty()) {
      return null;
    }
    LoopGroup group = find(identity);
    if (group == null && groups.size() < MAX_GROUPS) {
      group = new LoopGroup(identity);
      long cost =
          BYTES_PER_GROUP
              + Budget.costOf(identity.keys())
              + (identity.isNamed() ? Site.MAX_BYTES : 0)
              + Budget.costOf(session.profile().client());
      budget.spend(cost);
      groups.put(group.identity, new Entry(group, budget, cost));
      sweeper.start(SWEEP);
    }
    return group;
  }

  private void sweep() {
    long now = scheduler.now();
    for (Iterator<Entry> entries = groups.values().iterator(); entries.hasNext(); ) {
      Entry entry = entries.next();
      entry.group.expire(now);
      if (entry.group.isOver(now)) {
        entries.remove();
        entry.budget.refund(entry.cost);
      }
    }
    if (!groups.isEmpty()) {
      sweeper.start(SWEEP);
    }
  }
}
