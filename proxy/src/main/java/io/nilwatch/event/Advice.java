package io.nilwatch.event;

import io.nilwatch.command.Key;
import io.nilwatch.note.Site;
import io.nilwatch.session.BriefCommand;
import io.nilwatch.session.RecentCommands.Opener;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A window aborted a transaction that names none of its keys: a leak, or a guard on a lock key.
 *
 * @param key the first that the window watched
 * @param transaction the first commands of the aborted transaction
 * @param site that of the key's {@code WATCH}
 */
public record Advice(Key key, Opener opener, List<BriefCommand> transaction, @Nullable Site site) {}
