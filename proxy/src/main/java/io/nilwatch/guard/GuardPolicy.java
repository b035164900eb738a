package io.nilwatch.guard;

import io.nilwatch.command.Glob;
import io.nilwatch.command.Key;
import io.nilwatch.session.Release;
import java.time.Duration;
import java.util.Collection;
import java.util.List;

/** What the operator declared about lingering watches. */
public record GuardPolicy(
    Lingering lingering,
    Duration releaseAfter,
    ReleaseWith releaseWith,
    List<Glob> heal,
    List<Glob> healAtOnce) {

  /** What to do about a window that lingers. */
  public enum Lingering {
    IGNORE,
    REPORT,
    RELEASE
  }

  /** The command that ends a release. */
  public enum ReleaseWith {
    UNWATCH,
    RESET
  }

  /** Whether a window of these keys, released for this reason, may be dropped. */
  boolean heals(Collection<Key> keys, Release why) {
    return why == Release.AFTER_PAUSE ? heals(keys) : healsAtOnce(keys);
  }

  /** Whether a window of these keys may be dropped once it has lingered. */
  public boolean heals(Collection<Key> keys) {
    return keys.stream()
        .allMatch(key -> Glob.anyMatches(heal, key) || Glob.anyMatches(healAtOnce, key));
  }

  /** Whether a window of these keys may be dropped with no pause. */
  public boolean healsAtOnce(Collection<Key> keys) {
    return !healAtOnce.isEmpty() && keys.stream().allMatch(key -> Glob.anyMatches(healAtOnce, key));
  }
}
