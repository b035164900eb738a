package io.nilwatch.session;

import java.util.List;
import java.util.Map;

/** Excerpts of one connection's current attempt, by which a leak is traced to its code. */
public interface RecentCommands {
  /** Who opened a window, and their last commands under it. */
  record Opener(Client client, List<BriefCommand> commands) {}

  /** By {@link Watch#origin}. A window is missing if there was no room to record it. */
  Map<Long, Opener> openers();

  /** The first queued commands that name a key. */
  List<BriefCommand> transaction();
}
