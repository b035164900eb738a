package io.nilwatch.guard;

import io.nilwatch.command.Key;
import io.nilwatch.event.Event;
import io.nilwatch.session.Client;
import io.nilwatch.session.Step;
import java.util.List;

/**
 * A transaction that ran without windows which were dropped for it.
 *
 * @param keys the first few keys of those windows
 * @param changed whether one of them is known to have changed, so that Redis would have aborted
 */
public record Healing(Client client, List<Key> keys, boolean changed, List<Step> transaction)
    implements Event {}
