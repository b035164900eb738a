package io.nilwatch.attribution;

import io.nilwatch.command.Key;
import io.nilwatch.session.CommandLog.Owner;
import io.nilwatch.session.Step;
import java.util.List;

/**
 * A window aborted a transaction that names none of its keys: a leak, or a guard on a lock key.
 *
 * @param keys the window's keys, all of which a declaration has to cover
 * @param lingered whether the window was released after a pause
 * @param transaction the first commands of the aborted transaction
 */
public record Advice(List<Key> keys, boolean lingered, Owner owner, List<Step> transaction) {}
