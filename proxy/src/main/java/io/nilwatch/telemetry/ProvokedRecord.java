package io.nilwatch.telemetry;

import io.nilwatch.redaction.KeyText;
import io.nilwatch.rules.Provoked;
import io.nilwatch.telemetry.FindingRecord.StepRecord;
import java.util.List;

/**
 * A nil that {@code --provoke} gave: an entry of {@code provoked} in {@code check --json}.
 *
 * @param next what the code did then, in a word such as {@code retried} or {@code gave_up}
 * @param outcome the same in a sentence
 * @param repeated writes outside the transaction that both the attempt and its retry made
 */
public record ProvokedRecord(
    String time,
    ClientRecord client,
    StepRecord watch,
    List<StepRecord> transaction,
    String next,
    String outcome,
    List<StepRecord> repeated) {

  static ProvokedRecord of(Provoked nil, KeyText keyText) {
    return new ProvokedRecord(
        Text.ofNanoTime(nil.at()),
        ClientRecord.of(nil.client()),
        StepRecord.of(nil.watch(), keyText),
        StepRecord.of(nil.transaction(), keyText),
        Text.of(nil.next()),
        nil.next().words(),
        StepRecord.of(nil.repeated(), keyText));
  }

  public boolean wasRetriedWell() {
    return next.equals(Text.of(Provoked.Next.RETRIED)) && repeated.isEmpty();
  }
}
