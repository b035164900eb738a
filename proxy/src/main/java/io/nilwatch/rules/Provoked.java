package io.nilwatch.rules;

import io.nilwatch.event.Event;
import io.nilwatch.rules.Finding.Step;
import io.nilwatch.session.Client;
import java.util.List;

/**
 * A nil that {@code check --provoke} gave, and what the code did next.
 *
 * @param watch the attempt's first, with its keys and line
 * @param transaction the first few commands that it queued
 * @param repeated writes outside the transaction that both the attempt and its retry made
 * @param at when it got nil, on the {@link System#nanoTime} scale
 */
public record Provoked(
    Client client, Step watch, List<Step> transaction, Next next, List<Step> repeated, long at)
    implements Event.OfRule {
  /** No more are provoked in one check. */
  public static final int MOST = 1000;

  /** What the code did next. */
  public enum Next {
    RETRIED("it watched again, and committed"),
    WITHDREW("it watched again, and then ended without a commit"),
    LEFT_OPEN("it watched again, and left that watch open"),
    UNGUARDED("it wrote again with no new WATCH"),
    GAVE_UP("it gave up, so its writes were never made");

    private final String words;

    Next(String words) {
      this.words = words;
    }

    public String words() {
      return words;
    }
  }
}
