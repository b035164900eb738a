package io.nilwatch.turn;

import io.nilwatch.time.Scheduler;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Puts this sidecar's messages and the fleet's into one order. Its own count when they come back
 * from the fleet. With no fleet, or one that does not answer in time, they count at once, and turns
 * are taken inside this sidecar alone.
 */
@SuppressWarnings("FutureReturnValueIgnored")
final class TurnOrder implements TurnChannel.Listener {
  static final long ECHO_PATIENCE = TimeUnit.MILLISECONDS.toNanos(100);
  private static final long BETWEEN_PROBES = TimeUnit.MILLISECONDS.toNanos(250);

  /** Who is told the messages. */
  interface Follower {
    void apply(UUID sender, List<TurnMessage> messages);

    void onShared(boolean shared);
  }

  private record Sent(long number, List<TurnMessage> messages, long at) {}

  private final ArrayDeque<Sent> unechoed = new ArrayDeque<>();
  private final List<TurnMessage> unsent = new ArrayList<>();
  private final @Nullable TurnChannel channel;
  private final UUID self;
  private final Scheduler scheduler;
  private final Follower follower;
  private boolean shared;
  private boolean flushDue;
  private long batches;
  private long probedAt;

  TurnOrder(@Nullable TurnChannel channel, UUID self, Scheduler scheduler, Follower follower) {
    this.channel = channel;
    this.self = self;
    this.scheduler = scheduler;
    this.follower = follower;
    shared = channel != null;
  }

  /** Whether other sidecars are taking part. */
  boolean isShared() {
    return shared;
  }

  /** Whether other sidecars should be taking part, and are not. */
  boolean isCutOff() {
    return channel != null && !shared;
  }

  boolean awaitsEcho() {
    return !unechoed.isEmpty();
  }

  /** The follower is never told from inside this call. */
  void say(TurnMessage message) {
    if (!flushDue) {
      flushDue = true;
      scheduler.afterPass(this::flush);
    }
    unsent.add(message);
  }

  /** It goes out with the next message, which the caller knows to be coming. */
  void sayWithNext(TurnMessage message) {
    unsent.add(message);
  }

  private void flush() {
    flushDue = false;
    List<TurnMessage> all = List.copyOf(unsent);
    unsent.clear();
    long now = scheduler.now();
    if (shared && channel != null) {
      for (int from = 0; from < all.size(); from += TurnChannel.MAX_BATCH) {
        List<TurnMessage> batch =
            all.subList(from, Math.min(all.size(), from + TurnChannel.MAX_BATCH));
        unechoed.add(new Sent(++batches, batch, now));
        channel.send(batches, batch);
      }
      return;
    }
    if (channel != null && now - probedAt > BETWEEN_PROBES) {
      probedAt = now;
      channel.send(++batches, List.of());
    }
    follower.apply(self, all);
  }

  void checkEcho(long now) {
    if (!unechoed.isEmpty() && now - unechoed.getFirst().at() > ECHO_PATIENCE) {
      onUnsent();
    }
  }

  @Override
  public void onEcho(long batch) {
    if (!shared && batch == batches && scheduler.now() - probedAt < ECHO_PATIENCE) {
      shared = true;
      follower.onShared(true);
    }
    applyUpTo(batch);
  }

  @Override
  public void onHeard(UUID sender, List<TurnMessage> messages) {
    if (shared) {
      follower.apply(sender, messages);
    }
  }

  @Override
  public void onUnsent() {
    if (shared) {
      shared = false;
      // The next message brings a probe, and a late echo is not taken for its answer.
      probedAt = scheduler.now() - BETWEEN_PROBES;
      follower.onShared(false);
      applyUpTo(batches);
    }
  }

  private void applyUpTo(long batch) {
    while (!unechoed.isEmpty() && unechoed.getFirst().number() <= batch) {
      follower.apply(self, unechoed.removeFirst().messages());
    }
  }
}
