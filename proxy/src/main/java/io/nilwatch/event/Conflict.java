package io.nilwatch.event;

import io.nilwatch.command.Fields;
import io.nilwatch.command.Key;
import io.nilwatch.note.Site;
import org.jspecify.annotations.Nullable;

/**
 * The verdict on one nil {@code EXEC}.
 *
 * @param certainty how sure the key is
 * @param writer set for own, local and peer writes
 * @param lingered whether the key belonged to a released window
 * @param advice set when the aborted transaction named keys, but none of the guilty window's keys
 * @param peersHeard null without a fleet, or if the conflict was explained here for certain
 * @param keyWatchedAt when the key's {@code WATCH} was sent: before the attempt, if it was leaked
 * @param site the loser's line: the key's {@code WATCH}, or its transaction if the watch was leaked
 * @param leakSite the key's {@code WATCH}, if other work left it behind
 */
public record Conflict(
    LoopAttempt attempt,
    @Nullable Key key,
    Certainty certainty,
    Cause cause,
    @Nullable Writer writer,
    boolean lingered,
    @Nullable Advice advice,
    @Nullable PeersHeard peersHeard,
    long keyWatchedAt,
    @Nullable Site site,
    @Nullable Site leakSite,
    Fields fieldsRead,
    Fields fieldsQueued)
    implements Event {}
