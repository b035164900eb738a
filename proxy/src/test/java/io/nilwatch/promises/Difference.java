package io.nilwatch.promises;

import java.util.Arrays;

/** A program whose last step came out differently through the proxy. */
record Difference(Program program, String where, String direct, String proxied) {
  private static final int CONTEXT = 40;

  /** Whether Redis answered nil and the proxy a commit. */
  boolean isWrongCommit() {
    int at = mismatch();
    return (direct.startsWith("-1\r\n", at) && direct.startsWith("*", at - 1))
        || (direct.startsWith("_\r\n", at) && proxied.startsWith("*", at));
  }

  /** Whether the first reply that differs is an error that names a rule. */
  boolean isRefusalByRule() {
    String reply = proxied.substring(proxied.lastIndexOf('\n', mismatch() - 1) + 1);
    return reply.matches("(?s)-[^\r]*nilwatch rule .*");
  }

  private int mismatch() {
    return Arrays.mismatch(direct.toCharArray(), proxied.toCharArray());
  }

  @Override
  public String toString() {
    int from = Math.max(0, mismatch() - CONTEXT);
    return "%s\nFor %s, with %s ms from the proxy to Redis:\n  direct:  %s\n  proxied: %s"
        .formatted(
            program,
            where,
            program.lagMicros() / 1000.0,
            Line.shown(direct.substring(from)),
            Line.shown(proxied.substring(from)));
  }
}
