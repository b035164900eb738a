package io.nilwatch.session;

import io.nilwatch.command.Request;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What happens on one connection. Requests and headers are lent for the length of the call. It is a
 * class because a transaction makes dozens of these calls, which cost more through an interface.
 */
public abstract class SessionListener {
  /** A {@code WATCH} is about to go out. */
  public void onWatchSent(List<Watch> watches) {}

  /** With those of its watches that are new to the live window. */
  public void onWatchAccepted(List<Watch> added, long now) {}

  /** Once per window, when it has gone unused for too long. */
  public void onWindowLingers(Window window) {}

  /** The live window is taken to be nobody's, though it still guards. */
  public void onWindowReleased(Window window) {}

  public void onWindowEnded(Window window, long now) {}

  /** The server has accepted an {@code AUTH} or a {@code HELLO}. */
  public void onGreeted(Request request) {}

  /**
   * A transaction is over. Its windows end right after this call.
   *
   * @param guilty for a conflict, the window that aborted it, if one is known
   */
  public void onTransactionEnded(Outcome outcome, @Nullable Window guilty, long sentAt, long now) {}

  /** The session is no longer followed. Its windows end right after this call. */
  public void onUnobserved(UnobservedReason reason) {}

  /** The connection has closed, and its windows have ended. */
  public void onClosed() {}
}
