package io.nilwatch.attribution;

import io.nilwatch.command.Request;
import io.nilwatch.event.RetryLoop;
import io.nilwatch.note.Traceparent;
import io.nilwatch.session.Watches;
import io.nilwatch.session.Window;
import org.jspecify.annotations.Nullable;

/**
 * The W3C traceparent that one connection last sent with {@code ECHO}. It covers the next {@code
 * WATCH}, and the next write with all that was sent together with it.
 */
public final class EchoedTraceparent {

  private @Nullable String text;
  private long echoedAt;
  private boolean watched;
  private boolean written;

  /** When the write was sent; until then, when the wait for it began. */
  private long writeAt;

  void onEcho(Request echo, long now) {
    String echoed = echo.text(1);
    if (echoed != null && Traceparent.isValid(echoed)) {
      text = echoed;
      echoedAt = now;
      writeAt = now;
      watched = false;
      written = false;
    }
  }

  /** A retry loop's write stays in its trace for as long as the loop lasts. */
  void onTransactionEnded(@Nullable Window live, long now) {
    if (text != null
        && !written
        && live != null
        && live.openedAt() - writeAt <= RetryLoop.MAX_PAUSE) {
      writeAt = now;
    }
  }

  @Nullable String forWatch(Watches watches, long now) {
    if (text == null || watched) {
      return null;
    }
    watched = true;
    return watches.timeBetween(echoedAt, now) <= RetryLoop.MAX_PAUSE ? text : null;
  }

  @Nullable String forWrite(long sentAt) {
    if (text == null || (written ? sentAt != writeAt : sentAt - writeAt > RetryLoop.MAX_PAUSE)) {
      return null;
    }
    written = true;
    writeAt = sentAt;
    return text;
  }
}
