package io.nilwatch.engine;

import io.nilwatch.attribution.WriteRecorder;
import io.nilwatch.guard.Guards;
import io.nilwatch.orphan.OpenWindow;
import io.nilwatch.rules.Rules;
import io.nilwatch.session.ReplyMatcher;
import io.nilwatch.session.Session;
import org.jspecify.annotations.Nullable;

/** Those whom the two pumps tell of each command and reply. */
record Followers(
    Session session,
    ReplyMatcher matcher,
    Guards guards,
    Rules rules,
    OpenWindow openWindow,
    @Nullable WriteRecorder recorder) {}
