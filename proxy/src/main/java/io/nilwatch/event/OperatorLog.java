package io.nilwatch.event;

/** Lines for the operator. Any thread may call, and nothing here blocks. */
public interface OperatorLog {
  /** It holds no raw key, value or password, but may hold a user's name. */
  void onInfo(String message);

  /** As {@link #onInfo}, for something that needs attention. */
  void onWarning(String message);

  /** A fault in nilwatch itself. */
  void onBug(Throwable cause);
}
