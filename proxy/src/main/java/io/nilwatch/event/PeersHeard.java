package io.nilwatch.event;

/** How far the other sidecars of a fleet have told of their writes during a window. */
public enum PeersHeard {
  ALL,
  /** One did not answer, or could not tell of the whole window. */
  SOME,
  /** None was asked: the fleet was past its budget. */
  SAMPLED,
  /** None was asked: this sidecar is cut off from the fleet. */
  NONE
}
