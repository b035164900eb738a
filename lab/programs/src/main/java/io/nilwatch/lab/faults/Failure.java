package io.nilwatch.lab.faults;

import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** An operation that threw, with the text of the exception and of its causes. */
record Failure(Work work, String text) {
  /** What the operation was. All but the first are on keys that no cut window watched. */
  enum Work {
    ON_CUT_KEY,
    PLAIN_IN_OUTAGE,
    PLAIN,
    UNWATCHED_TRANSACTION,
    WATCHED_TRANSACTION
  }

  static Failure of(Work work, Throwable thrown) {
    return new Failure(
        work,
        Stream.iterate(thrown, Objects::nonNull, Throwable::getCause)
            .map(Throwable::getMessage)
            .filter(Objects::nonNull)
            .distinct()
            .collect(Collectors.joining(": ")));
  }

  boolean isOnCutKey() {
    return work == Work.ON_CUT_KEY;
  }

  /** On another key, nilwatch refused it. */
  boolean isRefusal() {
    return !isOnCutKey() && text.contains("nilwatch");
  }

  /** On another key, it met the fault itself. How many do so varies from run to run. */
  boolean isOutageError() {
    return work == Work.PLAIN_IN_OUTAGE && !isRefusal();
  }

  /** On another key, it failed when no outage explains it. */
  boolean isOtherError() {
    return !isOnCutKey() && !isRefusal() && !isOutageError();
  }
}
