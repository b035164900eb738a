package io.nilwatch.session;

import io.nilwatch.command.Request;
import io.nilwatch.resp.Header;

/** Is also told of each command and each key, which most listeners are spared. */
public abstract class CommandListener extends SessionListener {
  /** Once for each watch that was sent. */
  public void onWatchEnded(Watch watch) {}

  /**
   * A command of interest has been executed, on its own or by {@code EXEC}.
   *
   * @param sentAt when the command, or that {@code EXEC}, went out
   */
  public void onRan(Request request, Header reply, long sentAt, long now) {}

  /** The server has queued a command of a transaction that runs under a watch. */
  public void onQueued(Request request) {}
}
