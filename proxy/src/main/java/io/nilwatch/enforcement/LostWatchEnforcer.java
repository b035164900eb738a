package io.nilwatch.enforcement;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.nilwatch.command.Key;
import io.nilwatch.command.Request;
import io.nilwatch.memory.Memory;
import io.nilwatch.note.Sameness;
import io.nilwatch.rules.Finding.Step;
import io.nilwatch.rules.History;
import io.nilwatch.rules.LostWatch;
import io.nilwatch.rules.Rule;
import io.nilwatch.session.Budget;
import io.nilwatch.session.Watch;
import io.nilwatch.session.Window;
import io.nilwatch.time.Scheduler;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Gives nil, once for each key, to a write whose watch has just gone down with its connection. */
public final class LostWatchEnforcer extends Enforcer {
  private record Gone(Watch watch, @Nullable Window window) {
    /** A window is counted for each of its watches, as any one of them can keep it. */
    int cost() {
      return (int) (window == null ? Budget.costOf(watch.key()) : Budget.costOf(window.keys()));
    }
  }

  /** The watches that all connections have lost lately. */
  public static final class Lost {
    private final Cache<Key, Gone> byKey;

    Lost(Scheduler scheduler) {
      byKey =
          Caffeine.newBuilder()
              .maximumWeight(Memory.LOST_WATCHES)
              .weigher((Key key, Gone gone) -> gone.cost())
              .expireAfterWrite(Duration.ofNanos(History.RECENT))
              .ticker(scheduler::now)
              .executor(Runnable::run)
              .build();
    }
  }

  private final Cache<Key, Gone> lost;

  LostWatchEnforcer(Enforcement enforcement) {
    super(Rule.LOST_WATCH, enforcement);
    lost = enforcement.shared.lostWatches().byKey;
  }

  @Override
  @Nullable Decision onSent(Request request, long now) {
    boolean suspect = request.command().writes() && !lost.getAllPresent(request.keys()).isEmpty();
    return suspect ? onceQueued(() -> judge(request)) : null;
  }

  private void judge(Request write) {
    Window live = session.watches().live();
    for (int i = 0; i < write.keyCount() && (live == null || !live.isIncomplete()); i++) {
      Key key = write.key(i);
      Gone gone = write.mayWriteKey(i) && watchOn(write, i) == null ? lost.getIfPresent(key) : null;
      if (gone != null
          && gone.watch.isIn(session.profile().database())
          && gone.watch.note().compareRequest(write.note, false) != Sameness.DIFFERENT
          && enforcement.claimTransaction()) {
        lost.invalidate(key);
        enforcement.guards.refuseAsLost(gone.window);
        Step step = stepOf(write, key);
        report(
            key,
            LostWatch.AFTER_DISCONNECT,
            LostWatch.UNRELATED,
            LostWatch.afterDisconnect(Step.of("WATCH", key), step));
      }
    }
  }

  @Override
  public void onWindowEnded(Window window, long now) {
    if (session.isUnobserved() && now - window.lastUsedAt() <= History.RECENT) {
      Window small = window.keys().size() <= MAX_KEYS ? window : null;
      window.watches().stream()
          .limit(MAX_KEYS)
          .forEach(it -> lost.put(it.key(), new Gone(it, small)));
    }
  }
}
