package io.nilwatch.turn;

import io.nilwatch.command.Glob;
import java.time.Duration;
import java.util.List;

/**
 * What the operator declared about turns.
 *
 * @param keys empty to take none
 * @param longestWait after which a held {@code WATCH} goes ahead
 */
public record TurnPolicy(List<Glob> keys, Duration longestWait) {}
