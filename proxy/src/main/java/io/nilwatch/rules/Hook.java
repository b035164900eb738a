package io.nilwatch.rules;

import java.lang.reflect.Method;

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

  /** The {@link #bit}s of the hooks that a check's class overrides. */
  static final ClassValue<Integer> OVERRIDDEN =
      new ClassValue<>() {
        @Override
        protected Integer computeValue(Class<?> type) {
          if (type == Check.class) {
            return 0;
          }
          int bits = get(type.getSuperclass());
          for (Method declared : type.getDeclaredMethods()) {
            for (Hook hook : values()) {
              bits |= hook.method.equals(declared.getName()) ? hook.bit : 0;
            }
          }
          return bits;
        }
      };

  @SuppressWarnings("EnumOrdinal")
  final int bit = 1 << ordinal();

  private final String method;

  Hook(String method) {
    this.method = method;
  }
}
