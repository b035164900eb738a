package io.nilwatch.event;

import io.nilwatch.command.Key;
import io.nilwatch.session.BriefCommand;
import io.nilwatch.session.Client;
import java.util.List;

/**
 * A transaction that ran without windows which were dropped for it.
 *
 * @param keys the first few keys of those windows
 * @param changed whether one of them is known to have changed, so that Redis would have aborted
 */
public record Healing(
    Client client, List<Key> keys, boolean changed, List<BriefCommand> transaction)
    implements Event {}
