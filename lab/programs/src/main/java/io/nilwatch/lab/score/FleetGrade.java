package io.nilwatch.lab.score;

import java.util.Collection;
import java.util.List;

/** How the writer in a fleet's record compares with the truth. */
enum FleetGrade {
  /** The key, instance, client and command of a real change, without reservation. */
  CONFIRMED,
  /** The same, stated as probable. */
  PROBABLE,
  /** Put down to a writer with no sidecar, who did change that key. */
  OUTSIDER,
  /** False, and not confirmed. */
  MISSED,
  /** No writer, though the fleet was asked. */
  UNKNOWN,
  /** No writer, because the fleet was past its budget. */
  SAMPLED,
  /** A confirmed key or writer that is false. */
  WRONG;

  boolean isTrue() {
    return this == CONFIRMED || this == PROBABLE || this == OUTSIDER;
  }

  static FleetGrade of(ConflictRecord record, Collection<Change> truth) {
    if (Grade.ofKey(record, truth) == Grade.WRONG) {
      return WRONG;
    }
    ConflictRecord.Writer writer = record.writer();
    List<Change> ofKey = truth.stream().filter(one -> one.key().equals(record.key())).toList();
    if (writer == null) {
      if ("sampled".equals(record.peersHeard())) {
        return SAMPLED;
      }
      if (!record.cause().equals("external_write")) {
        return UNKNOWN;
      }
      return ofKey.stream().anyMatch(change -> change.writer() == null) ? OUTSIDER : MISSED;
    }
    String instance = record.cause().equals("peer_write") ? writer.instance() : record.instance();
    String signature = writer.name() + RunOrder.AT + instance;
    boolean isTrue =
        ofKey.stream()
            .anyMatch(
                one -> signature.equals(one.writer()) && writer.command().equals(one.command()));
    if (writer.certainty().equals("confirmed")) {
      return isTrue ? CONFIRMED : WRONG;
    }
    return isTrue ? PROBABLE : MISSED;
  }
}
