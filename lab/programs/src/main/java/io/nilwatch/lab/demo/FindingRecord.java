package io.nilwatch.lab.demo;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** The fields of {@code /api/findings} that the demo shows. */
record FindingRecord(
    String rule, String keyPattern, List<String> example, String fix, @Nullable String site) {}
