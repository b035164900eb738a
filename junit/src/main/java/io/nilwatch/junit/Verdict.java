package io.nilwatch.junit;

/**
 * What the proxy says of a stretch of traffic.
 *
 * @param report empty if there is nothing to say
 * @param connected whether anything has ever connected to the proxy
 */
record Verdict(boolean fails, String report, boolean connected) {
  static final Verdict NONE = new Verdict(false, "", false);

  Verdict plus(Verdict other) {
    return new Verdict(fails || other.fails, report + other.report, connected || other.connected);
  }

  Verdict under(String heading) {
    return report.isEmpty() ? this : new Verdict(fails, "\n" + heading + "\n" + report, connected);
  }
}
