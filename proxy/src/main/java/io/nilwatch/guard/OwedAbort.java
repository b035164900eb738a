package io.nilwatch.guard;

import io.nilwatch.command.Request;
import io.nilwatch.session.Profile;

/**
 * The last resort for a window that is away when its session stops being observed. Without replies
 * nothing can be verified, so the next transaction is made to fail, unless the client clears its
 * watch first in a way that cannot have been refused. This goes by requests alone.
 */
final class OwedAbort {
  private boolean owed;
  private boolean inMulti;

  /** Whether the connection is still as it was when a release proved its rights. */
  private boolean proven;

  /** Whether the watch has been cleared since that release. */
  private boolean cleared;

  boolean isOwed() {
    return owed;
  }

  void onReleased() {
    proven = true;
    cleared = false;
    inMulti = false;
  }

  void onUnobserved(boolean windowsAway) {
    owed |= windowsAway && !cleared;
  }

  void owe() {
    owed = true;
  }

  /** Returns whether this is the {@code EXEC} that has to fail. */
  boolean onSent(Request request) {
    boolean bare = request.argumentCount() == 1;
    switch (request.kind()) {
      case MULTI -> inMulti |= bare;
      case UNWATCH -> clearIf(bare && proven && !inMulti);
      case DISCARD -> clearIf(bare && proven && inMulti);
      case RESET -> clearIf(bare);
      case EXEC -> {
        boolean fails = owed && inMulti;
        owed &= !inMulti;
        inMulti = false;
        return fails;
      }
      default ->
          proven &= !request.kind().isSubscription() && Profile.credentialsIn(request) == null;
    }
    return false;
  }

  private void clearIf(boolean certain) {
    if (certain) {
      cleared = true;
      owed = false;
      inMulti = false;
    }
  }
}
