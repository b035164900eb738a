package io.nilwatch.guard;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.nilwatch.note.Note;
import io.nilwatch.note.Site;
import io.nilwatch.session.Watch;
import io.nilwatch.session.Window;
import java.util.List;

/**
 * Knows when an agent has shown that a window was left behind by another request.
 *
 * <p>A new lease alone does not show it. Some code watches, returns the connection, and counts on
 * borrowing the same one again, which mostly works. Such a line never reaches {@code EXEC} within
 * one lease, so only the watches of a line that has done so are taken for leaks.
 */
public final class Rescue {
  private static final int MAX_SITES = 1024;

  private final Cache<Site, Boolean> reachExec =
      Caffeine.newBuilder().maximumSize(MAX_SITES).executor(Runnable::run).build();

  /** Redis has judged the transaction of this {@code MULTI} by these windows. */
  void onExecuted(List<Window> windows, Note multi) {
    for (Window window : windows) {
      for (Watch watch : window.watches()) {
        Site site = watch.note().site();
        if (site != null && watch.note().isOfSameLease(multi)) {
          reachExec.asMap().putIfAbsent(site, true);
        }
      }
    }
  }

  /** Whether every one of its watches was left behind, as seen from the borrower's command. */
  boolean isLeftBehind(Window window, Note borrower) {
    return borrower.lease() != 0
        && !window.isIncomplete()
        && window.watches().stream().allMatch(watch -> isLeftBehind(watch, borrower));
  }

  private boolean isLeftBehind(Watch watch, Note borrower) {
    Note note = watch.note();
    Site site = note.site();
    return note.isOfOtherLease(borrower)
        && note.isOfOtherTrace(borrower)
        && !watch.isShared()
        && site != null
        && reachExec.getIfPresent(site) != null;
  }
}
