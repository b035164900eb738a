package io.nilwatch.session;

/**
 * What a connection authenticated with. Both strings hold one char per byte.
 *
 * @param password empty for {@link #NONE}
 */
public record Credentials(String user, String password) {
  /** A connection that never authenticated. */
  public static final Credentials NONE = new Credentials("", "");

  public static final String DEFAULT_USER = "default";

  /** The Redis user that commands run as. */
  public String effectiveUser() {
    return equals(NONE) ? DEFAULT_USER : user;
  }

  @Override
  public String toString() {
    return "Credentials[" + effectiveUser() + "]";
  }
}
