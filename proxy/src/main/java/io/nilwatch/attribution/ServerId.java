package io.nilwatch.attribution;

/**
 * Tells whether two sidecars mean the same server process, by whatever names they reach it. Each
 * part is a digest, or 0 if it is not known.
 *
 * @param commandOrder for users who may not ask for the run id
 */
public record ServerId(long runId, long commandOrder, long address) {
  public static final ServerId UNKNOWN = new ServerId(0, 0, 0);

  /** The part that tells most. */
  public long best() {
    return runId != 0 ? runId : commandOrder != 0 ? commandOrder : address;
  }

  boolean isSurely(ServerId other) {
    return (runId != 0 && other.runId != 0)
        ? runId == other.runId
        : (commandOrder != 0 && commandOrder == other.commandOrder);
  }

  public boolean mayBe(ServerId other) {
    boolean comparable =
        (runId != 0 && other.runId != 0) || (commandOrder != 0 && other.commandOrder != 0);
    return comparable ? isSurely(other) : (address != 0 && address == other.address);
  }
}
