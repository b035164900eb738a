package io.nilwatch.telemetry;

/** The two sides of a conflict. A writer that has no service gets a word in brackets. */
record ServicePair(String loser, String writer) {}
