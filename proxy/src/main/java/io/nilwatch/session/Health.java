package io.nilwatch.session;

/** What a server's answer says of whether it runs its clients' commands. */
public enum Health {
  SERVING,
  /** It answers with a refusal, which Redis gives even while it is loading. */
  UNPROVEN,
  LOADING,
  DOWN;

  /** Without proof this is true, or an application that logs in on demand would never be asked. */
  public boolean isReady() {
    return this == SERVING || this == UNPROVEN;
  }
}
