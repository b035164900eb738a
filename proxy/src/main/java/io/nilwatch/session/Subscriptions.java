package io.nilwatch.session;

import io.nilwatch.command.Kind;
import io.nilwatch.command.Request;
import io.nilwatch.resp.Header;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Counts a connection's subscriptions, which is what tells how many confirmations are due. */
final class Subscriptions {
  private static final List<Kind> KINDS =
      List.of(
          Kind.SUBSCRIBE,
          Kind.PSUBSCRIBE,
          Kind.SSUBSCRIBE,
          Kind.UNSUBSCRIBE,
          Kind.PUNSUBSCRIBE,
          Kind.SUNSUBSCRIBE);
  private static final List<String> WORDS =
      KINDS.stream().map(kind -> kind.name().toLowerCase(Locale.ROOT)).toList();

  private long channels;
  private long patterns;
  private long shards;

  /** The command that a frame with this first element confirms, or null. */
  static @Nullable Kind confirmedBy(Header first) {
    for (int i = 0; i < WORDS.size(); i++) {
      if (first.is(WORDS.get(i))) {
        return KINDS.get(i);
      }
    }
    return null;
  }

  static boolean isMessage(Header first) {
    return first.is("message") || first.is("pmessage") || first.is("smessage");
  }

  /** One per channel named; with none named, one per subscription, and at least one. */
  long confirmationsFor(Request request) {
    if (request.argumentCount() > 1) {
      return request.argumentCount() - 1L;
    }
    Kind kind = request.kind();
    return Math.max(
        1, kind == Kind.UNSUBSCRIBE ? channels : kind == Kind.PUNSUBSCRIBE ? patterns : shards);
  }

  /** The server counts channels and patterns together, and shard channels apart. */
  void onConfirmation(Kind kind, long total) {
    switch (kind) {
      case SUBSCRIBE, UNSUBSCRIBE -> channels = total - patterns;
      case PSUBSCRIBE, PUNSUBSCRIBE -> patterns = total - channels;
      default -> shards = total;
    }
  }

  void clear() {
    channels = 0;
    patterns = 0;
    shards = 0;
  }

  boolean any() {
    return channels + patterns + shards > 0;
  }
}
