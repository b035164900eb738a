package io.nilwatch.telemetry;

import java.util.List;

/**
 * What one sidecar adds to the fleet's summary.
 *
 * @param summary with only the running interval as its history
 * @param guarded the history in short, oldest first
 * @param conflicts likewise
 */
public record MemberSummary(Summary summary, List<Long> guarded, List<Long> conflicts) {}
