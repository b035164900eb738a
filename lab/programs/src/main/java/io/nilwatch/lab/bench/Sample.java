package io.nilwatch.lab.bench;

/** One run of one workload on one target. With no proxy, its CPU and memory are NaN. */
record Sample(Workload.Result load, double cpuMicrosPerRequest, double residentMebibytes) {}
