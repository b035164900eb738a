package io.nilwatch.app;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;

/** Every setting. Its flag, its variable and its key in the file all follow from its name here. */
enum Setting {
  LISTEN("HOST:PORT", "127.0.0.1:6380", "Where applications connect."),
  UPSTREAM(
      "ADDRESS",
      "127.0.0.1:6379",
      "The Redis server: HOST:PORT or redis://[USER:PASSWORD@]HOST:PORT."),
  UPSTREAM_PASSWORD_FILE("FILE", "", "A file that holds the password for --upstream."),
  ADMIN("HOST:PORT", "127.0.0.1:9380", "Serves /api/*, /metrics, /healthz and /readyz."),
  ADMIN_HOST("NAME", "A host name that requests to the admin address may use."),
  PROBES("HOST:PORT", "", "A second address with only /metrics, /healthz and /readyz."),
  RELEASE_AFTER("DURATION", "1s", "How long a watch goes unused before it lingers; 10ms or more."),
  RELEASE_WITH("COMMAND", "unwatch", "What ends a release: unwatch or reset."),
  HEAL("GLOB", "Keys whose released watch is dropped for a transaction that does not name them."),
  HEAL_AT_ONCE("GLOB", "As --heal, without waiting for the watch to linger."),
  SIDE_CONNECTIONS("COUNT", "128", "The most connections to Redis for parking released guards."),
  ATTRIBUTION("BOOLEAN", "true", "Whether to send Redis extra commands to explain a conflict."),
  REDACT("GLOB", "More keys to show only as a prefix and a hash."),
  REVEAL("GLOB", "Keys to show in full even though they would be redacted."),
  ENFORCE("RULE", "A rule to enforce."),
  REPORT("RULE", "A rule to report only."),
  IGNORE("RULE", "A rule to ignore.");

  static final String VARIABLE_PREFIX = "NILWATCH_";

  final String label;
  final String defaultText;
  final String purpose;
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
