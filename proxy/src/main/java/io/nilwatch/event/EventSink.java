package io.nilwatch.event;

/**
 * Takes all that the proxy tells the outside. Any thread may call, and nothing here may block. The
 * events of one retry loop arrive in order, a few milliseconds after their replies; its end can
 * take seconds.
 */
public interface EventSink extends OperatorLog {
  void emit(Event event);

  /** No {@link Event}, since every window would allocate one. */
  void onWindowClosed(long lengthNanos);
}
