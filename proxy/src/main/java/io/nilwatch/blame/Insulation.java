package io.nilwatch.blame;

import io.nilwatch.command.Request;
import io.nilwatch.resp.Header;
import io.nilwatch.session.Outcome;
import io.nilwatch.session.SessionListener;
import io.nilwatch.session.Watch;
import io.nilwatch.session.Window;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a detective's faults from its connection. After one its evidence cannot be trusted, so it
 * only hears of watches that end, to let go of them.
 */
final class Insulation implements SessionListener {
  private final Detective detective;
  private final Observatory observatory;
  private boolean broken;

  Insulation(Detective detective, Observatory observatory) {
    this.detective = detective;
    this.observatory = observatory;
  }

  private void onBug(RuntimeException bug) {
    if (!broken) {
      broken = true;
      observatory.fail(bug);
    }
  }

  @Override
  public void onWatchSent(List<Watch> watches) {
    try {
      if (!broken) {
        detective.onWatchSent(watches);
      }
    } catch (RuntimeException bug) {
      onBug(bug);
    }
  }

  @Override
  public void onWatchAccepted(Window live, long now) {
    try {
      if (!broken) {
        detective.onWatchAccepted(live, now);
      }
    } catch (RuntimeException bug) {
      onBug(bug);
    }
  }

  @Override
  public void onWatchEnded(Watch watch) {
    try {
      detective.onWatchEnded(watch);
    } catch (RuntimeException bug) {
      onBug(bug);
    }
  }

  @Override
  public void onWindowEnded(Window window, long now) {
    try {
      if (!broken) {
        detective.onWindowEnded(window, now);
      }
    } catch (RuntimeException bug) {
      onBug(bug);
    }
  }

  @Override
  public void onRan(Request request, Header reply, long sentAt, long now) {
    try {
      if (!broken) {
        detective.onRan(request, reply, sentAt, now);
      }
    } catch (RuntimeException bug) {
      onBug(bug);
    }
  }

  @Override
  public void onTransactionEnded(Outcome outcome, @Nullable Window guilty, long sentAt, long now) {
    try {
      if (!broken) {
        detective.onTransactionEnded(outcome, guilty, sentAt, now);
      }
    } catch (RuntimeException bug) {
      onBug(bug);
    }
  }
}
