package io.nilwatch.event;

import io.nilwatch.command.Key;
import io.nilwatch.note.Site;
import io.nilwatch.session.BriefCommand;
import io.nilwatch.session.Client;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A transaction that ran without windows which were dropped for it.
 *
 * @param keys the first few keys of those windows
 * @param changed whether one of them is known to have changed, so that Redis would have aborted
 * @param rescuedFrom the line that left its watch behind, if it was an agent that showed this
 */
public record Healing(
    Client client,
    List<Key> keys,
    boolean changed,
    List<BriefCommand> transaction,
    @Nullable Site rescuedFrom)
    implements Event {}
