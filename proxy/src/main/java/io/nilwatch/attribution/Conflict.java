package io.nilwatch.attribution;

import io.nilwatch.command.Key;
import org.jspecify.annotations.Nullable;

/**
 * The verdict on one nil {@code EXEC}.
 *
 * @param certainty how sure the key is
 * @param writer set for own and local writes
 * @param lingered whether the key belonged to a released window
 * @param advice set when the aborted transaction named keys, but none of the guilty window's keys
 */
public record Conflict(
    Attempt attempt,
    @Nullable Key key,
    Certainty certainty,
    Cause cause,
    @Nullable Writer writer,
    boolean lingered,
    @Nullable Advice advice) {}
