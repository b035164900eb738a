package io.nilwatch.telemetry;

import io.nilwatch.telemetry.ConflictRecord.WriterRecord;

/** The two sides of a conflict. A writer that has no service gets a word in brackets. */
record ServicePair(String loser, String writer) {
  static ServicePair of(ConflictRecord record) {
    return new ServicePair(record.service(), writerOf(record));
  }

  private static String writerOf(ConflictRecord record) {
    WriterRecord writer = record.writer();
    if (writer != null) {
      return writer.service();
    }
    // A member that was not heard may have been the writer.
    boolean allHeard = record.peersHeard() == null || record.peersHeard().equals("all");
    return switch (record.cause()) {
      case "own_write", "local_write" -> record.service();
      case "external_write" -> allHeard ? "(outside)" : "(unknown)";
      case "expired" -> "(expiry)";
      default -> "(unknown)";
    };
  }
}
