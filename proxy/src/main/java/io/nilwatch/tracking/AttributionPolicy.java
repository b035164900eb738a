package io.nilwatch.tracking;

import org.jspecify.annotations.Nullable;

/**
 * What attribution may do on a server.
 *
 * @param mayAskServer whether it may send commands to explain a conflict
 * @param maxTrackingEntries how full the server's tracking table may get; null to fit the server
 */
public record AttributionPolicy(boolean mayAskServer, @Nullable Integer maxTrackingEntries) {}
