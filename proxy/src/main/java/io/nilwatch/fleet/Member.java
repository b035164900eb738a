package io.nilwatch.fleet;

import io.nilwatch.event.SidecarName;

/**
 * A sidecar of the fleet, as another one knows it. The texts are that sidecar's own.
 *
 * @param release its version of nilwatch
 * @param silentNanos how long ago it was last heard
 */
public record Member(SidecarName name, String release, Status status, long silentNanos) {
  /** What became of the last request. */
  public enum Status {
    /** This is the sidecar that was asked. */
    SELF,
    PRESENT,
    MISSING,
    /** It speaks another version of the protocol. */
    INCOMPATIBLE
  }
}
