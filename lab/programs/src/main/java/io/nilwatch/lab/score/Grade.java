package io.nilwatch.lab.score;

import io.nilwatch.lab.score.ConflictRecord.Writer;
import java.util.Collection;

/** How one statement of a record compares with the truth. */
enum Grade {
  /** True, and stated without reservation. */
  RIGHT,
  /** True, and stated as probable. */
  PROBABLE,
  /** False, and stated as probable. */
  MISSED,
  UNKNOWN,
  /** False, and stated without reservation. */
  WRONG;

  static Grade ofKey(ConflictRecord record, Collection<Change> truth) {
    if (record.key() == null) {
      return UNKNOWN;
    }
    boolean changed = truth.stream().anyMatch(change -> change.key().equals(record.key()));
    return of(changed, record.certainty().equals("confirmed"));
  }

  /** For a record that names a key which did change. */
  static Grade ofCause(ConflictRecord record, Collection<Change> truth) {
    boolean described = truth.stream().anyMatch(change -> change.isDescribedBy(record));
    boolean vague =
        record.cause().equals("removed")
            && truth.stream().anyMatch(change -> change.cause().equals("expired"));
    if (vague || record.cause().equals("unknown")) {
      return UNKNOWN;
    }
    Writer writer = record.writer();
    return of(described, writer == null || writer.certainty().equals("confirmed"));
  }

  private static Grade of(boolean isTrue, boolean sure) {
    if (isTrue) {
      return sure ? RIGHT : PROBABLE;
    }
    return sure ? WRONG : MISSED;
  }
}
