package io.nilwatch.app;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;

/** Every setting. Its flag, its variable and its key in the file all follow from its name here. */
enum Setting {
  LISTEN("ADDRESS", "127.0.0.1:6380", "Where applications connect: HOST:PORT or a socket's path."),
  UPSTREAM(
      "ADDRESS",
      "127.0.0.1:6379",
      "A Redis server, cluster node or Sentinel: HOST:PORT, redis[s]://[USER:PASSWORD@]HOST:PORT"
          + " or a socket's path."),
  UPSTREAM_PASSWORD_FILE("FILE", "", "A file that holds the password for --upstream."),
  SEED("HOST:PORT", "Another cluster node or Sentinel, for while --upstream is down."),
  NODE_PORTS(
      "FIRST-LAST", "20000-20999", "Local ports for the nodes of a cluster or Sentinel set."),
  ANNOUNCE("HOST", "", "The host that clients are told to dial for those ports."),
  MAX_CONNECTIONS("COUNT", "20000", "The most clients that may be connected."),
  SHUTDOWN_TIMEOUT("DURATION", "20s", "How long a shutdown waits for open transactions."),
  STATE_DIR(
      "DIRECTORY",
      "",
      "Where open windows are noted for after a crash, if not in the usual place."),
  ORPHAN_TIMEOUT(
      "DURATION", "40s", "How long a window that a fault has cut still stops its transaction."),
  UPSTREAM_CA("FILE", "", "PEM certificates to verify Redis against, in place of the JVM's."),
  UPSTREAM_CERT("FILE", "", "A PEM certificate to show to Redis."),
  UPSTREAM_KEY("FILE", "", "Its PKCS#8 key."),
  UPSTREAM_SERVER_NAME("NAME", "", "The name in Redis's certificate, if not the host's."),
  LISTEN_CERT("FILE", "", "A PEM certificate, which turns TLS on for applications."),
  LISTEN_KEY("FILE", "", "Its PKCS#8 key."),
  LISTEN_CA("FILE", "", "PEM certificates that must have signed each application's own."),
  ADMIN("HOST:PORT", "127.0.0.1:9380", "Serves the page, /api/*, /metrics, /healthz and /readyz."),
  ADMIN_HOST("NAME", "A host name that requests to the admin address may use."),
  PROBES("HOST:PORT", "", "A second address with only /metrics, /healthz and /readyz."),
  TRACE_UI("URL", "http://localhost:16686", "Where the page's links to traces lead."),
  RELEASE_AFTER("DURATION", "1s", "How long a watch goes unused before it lingers; 10ms or more."),
  RELEASE_WITH("COMMAND", "unwatch", "What ends a release: unwatch or reset."),
  HEAL("GLOB", "Keys whose released watch is dropped for a transaction that does not name them."),
  HEAL_AT_ONCE("GLOB", "As --heal, without waiting for the watch to linger."),
  TAKE_TURNS("GLOB", "Keys on which a WATCH waits for the attempt ahead while they conflict."),
  TURN_WAIT("DURATION", "500ms", "The longest that a WATCH waits for its turn; 20ms to 10s."),
  SIDE_CONNECTIONS("COUNT", "128", "The most connections to Redis for parking released guards."),
  SIDE_USER("WHOSE", "client", "Whose login side connections use: client or upstream."),
  ATTRIBUTION("BOOLEAN", "true", "Whether to send Redis extra commands to explain a conflict."),
  MAX_TRACKING_ENTRIES(
      "COUNT", "", "How full Redis's tracking table may get, if not 50000 or 1% of maxmemory."),
  FLEET_SECRET(
      "SECRET", "", "Sidecars that share it name each other's writers; 16 characters or more."),
  FLEET_SECRET_FILE("FILE", "", "A file that holds the fleet's secret."),
  FLEET_VIA("ADDRESS", "", "Another Redis for the fleet's messages, written as --upstream is."),
  INSTANCE("NAME", "", "What this sidecar is called, if not by the host's name."),
  SERVICE("NAME", "", "What its application is called, if not as the instance is."),
  LOG_FORMAT("FORMAT", "text", "How the log is written: text or json."),
  REDACT("GLOB", "More keys to show only as a prefix and a hash."),
  REVEAL("GLOB", "Keys to show in full even though they would be redacted."),
  ENFORCE("RULE", "A rule to enforce."),
  REPORT("RULE", "A rule to report only."),
  IGNORE("RULE[:GLOB]", "A rule to ignore, or its findings on these keys."),
  RETRY_STORM_AFTER("COUNT", "10", "How many nils in a row, with no pause, make a retry storm."),
  RETRY_STORM_LIMIT("COUNT", "50", "The attempt at which an enforced retry-storm gives an error.");

  static final String VARIABLE_PREFIX = "NILWATCH_";

  final String label;
  final String defaultText;
  private final String purpose;
  final boolean repeatable;

  /** One value; an empty default stands for none. */
  Setting(String label, String defaultText, String purpose) {
    this.label = label;
    this.defaultText = defaultText;
    this.purpose = purpose;
    this.repeatable = false;
  }

  /** Any number of values, by default none. */
  Setting(String label, String purpose) {
    this.label = label;
    this.defaultText = "";
    this.purpose = purpose;
    this.repeatable = true;
  }

  static List<String> keys() {
    return Arrays.stream(values()).map(Setting::key).toList();
  }

  String help() {
    return purpose
        + (repeatable ? " Repeatable." : defaultText.isEmpty() ? "" : " Default: " + defaultText);
  }

  String key() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  String flag() {
    return "--" + key();
  }

  String variable() {
    return VARIABLE_PREFIX + name();
  }
}
