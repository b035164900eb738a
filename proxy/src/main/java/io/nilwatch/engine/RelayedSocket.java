package io.nilwatch.engine;

import io.nilwatch.resp.ByteSink;

/** The client's socket or the server's, as the engine sees it. */
public interface RelayedSocket extends ByteSink {
  /** Whether the socket has taken all that it was offered. */
  boolean keepsUp();

  /** False while so much waits for the socket that no more should be written. */
  boolean isWritable();

  /** How much the socket has to take before it is writable again. */
  long bytesBeforeWritable();

  void setReading(boolean reading);

  /** While paused, what is written waits, and counts as back-pressure. */
  void setPaused(boolean paused);

  /** Half-closes, after what has been written. */
  void endOutput();

  /** Closes, after what has been written, and so that the other end can still read it. */
  void close();
}
