package io.nilwatch.session;

import io.nilwatch.command.Key;
import org.jspecify.annotations.Nullable;

/**
 * A command as it may be reported: its name and its first key, and never a value.
 *
 * @param moreKeys whether it names keys that are not given here
 */
public record BriefCommand(String command, @Nullable Key key, boolean moreKeys) {}
