package io.nilwatch.guard;

import io.nilwatch.command.Request;
import io.nilwatch.session.Profile;
import io.nilwatch.session.UnobservedReason;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * The last resort for a window that is away when its session stops being observed. Without replies
 * nothing can be verified, so the next transaction is made to fail, unless the client clears its
 * watch first in a way that cannot have been refused. This goes by requests alone.
 */
final class OwedAbort {
  /** Why an abort is owed, if one is. */
  private @Nullable String owed;

  private boolean inMulti;

  /** Whether the connection is still as it was when a release proved its rights. */
  private boolean proven;

  /** Whether the watch has been cleared since that release. */
  private boolean cleared;

  boolean isOwed() {
    return owed != null;
  }

  void onReleased() {
    proven = true;
    cleared = false;
    inMulti = false;
  }

  /** For a session that had a window away, or a refusal pending. */
  void onUnobserved(UnobservedReason reason) {
    if (!cleared) {
      owe(
          "the proxy stopped following this connection (%s), and could not check an earlier WATCH"
              .formatted(reason.name().toLowerCase(Locale.ROOT)));
    }
  }

  void owe(String why) {
    owed = why;
  }

  /** Returns the reason if this is the {@code EXEC} that has to fail. */
  @Nullable String onSent(Request request) {
    boolean bare = request.argumentCount() == 1;
    switch (request.kind()) {
      case MULTI -> inMulti |= bare;
      case UNWATCH -> clearIf(bare && proven && !inMulti);
      case DISCARD -> clearIf(bare && proven && inMulti);
      case RESET -> clearIf(bare);
      case EXEC -> {
        if (inMulti) {
          String why = owed;
          owed = null;
          inMulti = false;
          return why;
        }
      }
      default -> proven &= !request.kind().isSubscription() && !Profile.isLogin(request);
    }
    return null;
  }

  private void clearIf(boolean certain) {
    if (certain) {
      cleared = true;
      owed = null;
      inMulti = false;
    }
  }
}
