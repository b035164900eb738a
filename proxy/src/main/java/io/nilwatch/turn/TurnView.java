package io.nilwatch.turn;

import io.nilwatch.command.Key;
import io.nilwatch.session.Client;
import org.jspecify.annotations.Nullable;

/**
 * The queue on one hot key that a client of this sidecar watches.
 *
 * @param holder null if the turn is free, or with another sidecar
 * @param pausedForNanos 0 while turns are taken
 */
public record TurnView(
    Key key,
    int database,
    boolean held,
    @Nullable Client holder,
    int waitingHere,
    int waitingElsewhere,
    long longestWaitNanos,
    long holdLimitNanos,
    long pausedForNanos) {}
