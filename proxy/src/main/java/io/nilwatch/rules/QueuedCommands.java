package io.nilwatch.rules;

import io.netty.buffer.ByteBuf;
import io.nilwatch.command.Key;
import io.nilwatch.command.Request;
import io.nilwatch.rules.Finding.Step;
import org.jspecify.annotations.Nullable;

/** What the server has queued since it accepted the connection's latest {@code MULTI}. */
final class QueuedCommands {
  private static final int MAX_DIGESTED = 128;

  private boolean any;
  private boolean writes;
  private int effects;
  private @Nullable Key firstKey;
  private String firstCommand = "";
  private int openShape;
  private int latestShape;
  private long digest;

  void onMultiSent() {
    digest = 0;
  }

  /** A command behind the {@code MULTI}. The length is negative if it was streamed. */
  void onSent(ByteBuf bytes, int offset, int length) {
    digest = 31 * digest + length;
    for (int end = length; end >= Math.max(Long.BYTES, length - MAX_DIGESTED); end -= Long.BYTES) {
      digest = 31 * digest + bytes.getLong(offset + end - Long.BYTES);
    }
  }

  /** A hash of how the commands sent since then end, by which the same values are known again. */
  long digest() {
    return digest;
  }

  void onMulti() {
    any = false;
    writes = false;
    effects = 0;
  }

  void add(Request request, RuleContext context) {
    any = true;
    openShape = 31 * openShape + request.command().name().hashCode();
    writes |= request.command().writes() && !request.hasHiddenKeys();
    effects += request.command().writes() || request.keyCount() == 0 ? 1 : 0;
    if (firstKey == null && request.keyCount() > 0) {
      firstKey = context.keyToShow(request, 0);
      firstCommand = request.command().name();
    }
  }

  /** Before the checks hear that the transaction has ended. */
  void onEnding() {
    latestShape = openShape;
    openShape = 0;
  }

  /** A hash of the last transaction's command names, by which the same code is known again. */
  int latestShape() {
    return latestShape;
  }

  /** The rest is kept while the commit's results arrive. */
  void onEnded() {
    firstKey = null;
  }

  boolean isEmpty() {
    return !any;
  }

  /** Scripts aside. */
  boolean hasWrites() {
    return writes;
  }

  /** Writes, and commands with no key such as {@code PUBLISH}. */
  boolean hasSeveralEffects() {
    return effects > 1;
  }

  @Nullable Key firstKey() {
    return firstKey;
  }

  /** The first command that names a key. */
  Step first() {
    return firstKey == null ? Step.remark("no key is queued") : Step.of(firstCommand, firstKey);
  }
}
