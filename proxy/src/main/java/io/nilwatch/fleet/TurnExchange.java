package io.nilwatch.fleet;

import io.nilwatch.time.Scheduler;
import io.nilwatch.transport.Listener;
import io.nilwatch.turn.TurnChannel;
import io.nilwatch.turn.TurnMessage;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Carries turns between the relay's thread and the fleet's channel for them. */
@SuppressWarnings("FutureReturnValueIgnored")
final class TurnExchange implements TurnChannel {
  /**
   * Redis delivers every message to every member. Past this many deliveries a second, nobody sends
   * for the rest of that second, and turns are taken inside each sidecar.
   */
  static final int MAX_DELIVERIES = 50_000;

  private static final long SECOND = TimeUnit.SECONDS.toNanos(1);

  private final long seed;
  private final Scheduler fleet;
  private final Executor relay;
  private final Messenger messenger;
  private volatile @Nullable Listener listener;
  private int members = 1;
  private long deliveries;
  private long countedFrom;

  TurnExchange(long seed, Scheduler fleet, Executor relay, Messenger messenger) {
    this.seed = seed;
    this.fleet = fleet;
    this.relay = relay;
    this.messenger = messenger;
    countedFrom = System.nanoTime();
  }

  @Override
  public void listen(Listener told) {
    listener = told;
    fleet.afterPass(() -> messenger.listenForTurns(this));
  }

  @Override
  public long digestSeed() {
    return seed;
  }

  @Override
  public void send(long batch, List<TurnMessage> messages) {
    fleet.afterPass(
        () -> {
          if (count(0) > MAX_DELIVERIES) {
            tell(Listener::onUnsent);
            return;
          }
          messenger
              .sendTurns(batch, new Message.Turns(messages))
              .thenAccept(
                  receivers -> {
                    if (receivers > 0) {
                      members = receivers;
                    } else {
                      tell(Listener::onUnsent);
                    }
                  });
        });
  }

  /** The sender is null for this member. */
  void onMessage(@Nullable UUID sender, long batch, Message.Turns body) {
    count(members);
    tell(
        sender == null
            ? told -> told.onEcho(batch)
            : told -> told.onHeard(sender, body.messages()));
  }

  private long count(int more) {
    long now = fleet.now();
    if (now - countedFrom > SECOND) {
      countedFrom = now;
      deliveries = 0;
    }
    deliveries += more;
    return deliveries;
  }

  private void tell(Consumer<Listener> news) {
    Listener told = listener;
    if (told != null) {
      relay.execute(() -> news.accept(told));
    }
  }
}
