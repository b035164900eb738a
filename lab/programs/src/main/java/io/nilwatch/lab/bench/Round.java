package io.nilwatch.lab.bench;

/** Three runs of a workload, back to back, so that they meet the same background load. */
record Round(Sample direct, Sample haproxy, Sample nilwatch) {}
