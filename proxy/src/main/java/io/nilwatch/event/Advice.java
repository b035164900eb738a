package io.nilwatch.event;

import io.nilwatch.command.Key;
import io.nilwatch.session.BriefCommand;
import io.nilwatch.session.RecentCommands.Opener;
import java.util.List;

/**
 * A window aborted a transaction that names none of its keys: a leak, or a guard on a lock key.
 *
 * @param key the first that the window watched
 * @param transaction the first commands of the aborted transaction
 */
public record Advice(Key key, Opener opener, List<BriefCommand> transaction) {}
