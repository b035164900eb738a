package io.nilwatch.rules;

import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Optional;

/**
 * The methods through which a check hears of events. Each check overrides a few, and calling the
 * empty ones as well would cost more than all the checking does.
 */
enum Hook {
  SENT("onSent"),
  SENT_BYTES("onSentBytes"),
  REPLY("onReply"),
  REPLY_BYTES("onReplyBytes"),
  QUEUED("onQueued"),
  RAN("onRan"),
  WATCH_SENT("onWatchSent"),
  WATCH_ENDED("onWatchEnded"),
  WINDOW_LINGERS("onWindowLingers"),
  WINDOW_RELEASED("onWindowReleased"),
  WINDOW_ENDED("onWindowEnded"),
  TRANSACTION_ENDED("onTransactionEnded");

  /** The hook that a check's method overrides, if any. */
  static Optional<Hook> of(Method declared) {
    return Arrays.stream(values()).filter(hook -> hook.method.equals(declared.getName())).findAny();
  }

  private final String method;

  Hook(String method) {
    this.method = method;
  }
}
