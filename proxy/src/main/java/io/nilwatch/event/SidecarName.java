package io.nilwatch.event;

/**
 * One proxy, by the names that its operator gave it.
 *
 * @param service what its application is called
 */
public record SidecarName(String instance, String service) {}
