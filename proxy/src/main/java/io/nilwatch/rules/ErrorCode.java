package io.nilwatch.rules;

import java.util.Set;

/** The first word of an error. The rest can quote anything, so no finding holds it. */
public final class ErrorCode {
  static final String GENERIC = "ERR";

  /** A script can start its error with anything, so only Redis's own codes are kept. */
  private static final Set<String> OTHERS =
      Set.of(
          "BUSYGROUP",
          "BUSYKEY",
          "CROSSSLOT",
          "EXECABORT",
          "INVALIDOBJ",
          "IOERR",
          "MISCONF",
          "NOGROUP",
          "NOPERM",
          "NOPROTO",
          "NOSCRIPT",
          "OOM",
          "WRONGPASS",
          "WRONGTYPE");

  private static final Set<String> REDIRECTS = Set.of("MOVED", "ASK", "TRYAGAIN", "REDIRECT");
  private static final Set<String> TEMPORARY =
      Set.of("LOADING", "BUSY", "MASTERDOWN", "CLUSTERDOWN", "READONLY", "NOREPLICAS", "NOAUTH");

  private ErrorCode() {}

  public static String of(String error) {
    String word = error.split(" ", 2)[0];
    return OTHERS.contains(word) || isRedirect(word) || isTemporary(word) ? word : GENERIC;
  }

  /** Whether a cluster client answers it by taking its attempt to another node. */
  public static boolean isRedirect(String code) {
    return REDIRECTS.contains(code);
  }

  /** Whether a restart, a failover or a new login brings it on for a while. */
  static boolean isTemporary(String code) {
    return TEMPORARY.contains(code);
  }
}
