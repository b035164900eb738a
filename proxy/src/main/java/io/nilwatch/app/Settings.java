package io.nilwatch.app;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toList;

import io.nilwatch.command.Glob;
import io.nilwatch.event.SidecarName;
import io.nilwatch.fleet.FleetSettings;
import io.nilwatch.guard.GuardPolicy;
import io.nilwatch.guard.GuardPolicy.Lingering;
import io.nilwatch.guard.GuardPolicy.ReleaseWith;
import io.nilwatch.redaction.KeyText;
import io.nilwatch.rules.Action;
import io.nilwatch.rules.Rule;
import io.nilwatch.rules.RulePolicy;
import io.nilwatch.server.ProxySettings;
import io.nilwatch.state.StateDirectory;
import io.nilwatch.telemetry.LogFormat;
import io.nilwatch.tracking.AttributionPolicy;
import io.nilwatch.transport.Network;
import io.nilwatch.turn.TurnPolicy;
import io.nilwatch.upstream.Node;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The settings in force, typed and checked against each other. */
record Settings(
    ProxySettings proxy,
    SidecarName name,
    KeyText keyText,
    LogFormat logFormat,
    Duration shutdownTimeout,
    Path stateDirectory,
    InetSocketAddress admin,
    List<String> adminHosts,
    @Nullable InetSocketAddress probes,
    @Nullable String traceUi) {

  private static final int MAX_CONNECTIONS = 1_000_000;
  private static final int MAX_ATTEMPTS = 1_000_000;
  private static final int MAX_TRACKING_ENTRIES = 100_000_000;
  private static final int MAX_SIDE_CONNECTIONS = 10_000;

  static Settings of(RawSettings raw, @Nullable CheckOptions check) {
    Map<Rule, Action> actions = actions(raw);
    GuardPolicy guards = guards(raw, actions.getOrDefault(Rule.LINGERING_WATCH, Action.DEFAULT));
    Network network = NetworkSettings.of(raw);
    SidecarName name = FleetOptions.name(raw);
    FleetSettings fleet = FleetOptions.of(raw, name, network);
    return new Settings(
        new ProxySettings(
            network,
            Parse.count(raw.one(Setting.MAX_CONNECTIONS), 1, MAX_CONNECTIONS),
            guards,
            rules(raw, check, actions, guards.releaseAfter()),
            turns(raw, guards),
            new Node.Policy(
                Parse.count(raw.one(Setting.SIDE_CONNECTIONS), 1, MAX_SIDE_CONNECTIONS),
                attribution(raw)),
            Parse.duration(raw.one(Setting.ORPHAN_TIMEOUT)),
            fleet == null ? raw.optional(Setting.SERVICE, Parse::name) : name.service(),
            fleet),
        name,
        keyText(raw, fleet),
        Parse.oneOf(raw.one(Setting.LOG_FORMAT), LogFormat.values()),
        Parse.duration(raw.one(Setting.SHUTDOWN_TIMEOUT)),
        stateDirectory(raw.one(Setting.STATE_DIR)),
        Parse.localAddress(raw.one(Setting.ADMIN)),
        raw.all(Setting.ADMIN_HOST).stream().map(Parse::hostName).toList(),
        raw.optional(Setting.PROBES, Parse::localAddress),
        raw.optional(Setting.TRACE_UI, Settings::traceUi));
  }

  private static Path stateDirectory(Value path) {
    return path.text().isEmpty() ? StateDirectory.defaultPath() : Parse.path(path);
  }

  /** The page makes links of it, so it can be neither a script nor a password. */
  private static String traceUi(Value url) {
    if (!url.text().matches("https?://[^\\s/@?#]+[^\\s@?#]*")) {
      throw url.isNot("an http:// or https:// address without credentials or a query");
    }
    return url.text().replaceFirst("/+$", "");
  }

  private static RulePolicy rules(
      RawSettings raw,
      @Nullable CheckOptions check,
      Map<Rule, Action> actions,
      Duration releaseAfter) {
    Value after = raw.one(Setting.RETRY_STORM_AFTER);
    int limit = Parse.count(raw.one(Setting.RETRY_STORM_LIMIT), 2, MAX_ATTEMPTS);
    Map<Rule, List<Glob>> ignoredKeys =
        raw.all(Setting.IGNORE).stream()
            .filter(IgnoredKeys::isForm)
            .map(IgnoredKeys::of)
            .collect(groupingBy(IgnoredKeys::rule, mapping(IgnoredKeys::keys, toList())));
    return new RulePolicy(
        actions,
        ignoredKeys,
        releaseAfter,
        Parse.count(after, 2, MAX_ATTEMPTS),
        limit,
        check != null,
        check != null && check.provoke);
  }

  private static Map<Rule, Action> actions(RawSettings raw) {
    Map<Rule, Action> actions = new EnumMap<>(Rule.class);
    for (Setting setting : RawSettings.RULE_SETTINGS) {
      Action action = Action.valueOf(setting.name());
      for (Value value : raw.rules(setting)) {
        Rule rule = Parse.rule(value);
        if (action == Action.ENFORCE && !rule.isEnforceable()) {
          throw value.refuse(rule.id() + " only reports, and cannot be enforced");
        }
        Action other = actions.put(rule, action);
        if (other != null && other != action) {
          String key = Setting.valueOf(other.name()).key();
          throw value.refuse(rule.id() + " is given to " + key + " too; choose one");
        }
      }
    }
    return actions;
  }

  private static AttributionPolicy attribution(RawSettings raw) {
    return new AttributionPolicy(
        Parse.bool(raw.one(Setting.ATTRIBUTION)),
        raw.optional(
            Setting.MAX_TRACKING_ENTRIES, most -> Parse.count(most, 0, MAX_TRACKING_ENTRIES)));
  }

  private static GuardPolicy guards(RawSettings raw, Action action) {
    Lingering lingering =
        switch (action) {
          case DEFAULT, ENFORCE -> Lingering.RELEASE;
          case REPORT -> Lingering.REPORT;
          case IGNORE -> Lingering.IGNORE;
        };
    for (Setting setting : List.of(Setting.HEAL, Setting.HEAL_AT_ONCE)) {
      if (lingering != Lingering.RELEASE && !raw.all(setting).isEmpty()) {
        throw raw.one(setting)
            .refuse("healing needs lingering-watch to be enforced, not reported or ignored");
      }
    }
    Duration releaseAfter = Parse.duration(raw.one(Setting.RELEASE_AFTER), "10ms", "24h");
    return new GuardPolicy(
        lingering,
        releaseAfter,
        Parse.oneOf(raw.one(Setting.RELEASE_WITH), ReleaseWith.values()),
        globs(raw, Setting.HEAL),
        globs(raw, Setting.HEAL_AT_ONCE));
  }

  private static TurnPolicy turns(RawSettings raw, GuardPolicy guards) {
    Value given = raw.one(Setting.TURN_WAIT);
    Duration wait = Parse.duration(given, "20ms", "10s");
    List<Glob> keys = globs(raw, Setting.TAKE_TURNS);
    // The waiting thread's window on another connection would be taken for a leak, and dropped.
    if (!keys.isEmpty() && !guards.heal().isEmpty() && wait.compareTo(guards.releaseAfter()) >= 0) {
      throw given.refuse("with heal, this must be shorter than release-after");
    }
    return new TurnPolicy(keys, wait);
  }

  private static KeyText keyText(RawSettings raw, @Nullable FleetSettings fleet) {
    for (Value reveal : raw.all(Setting.REVEAL)) {
      if (raw.all(Setting.REDACT).stream().anyMatch(v -> v.text().equals(reveal.text()))) {
        throw reveal.refuse("the same glob is given to redact too; choose one");
      }
    }
    return new KeyText(
        globs(raw, Setting.REDACT),
        globs(raw, Setting.REVEAL),
        fleet == null ? null : fleet.secret().redactionSalt());
  }

  private static List<Glob> globs(RawSettings raw, Setting setting) {
    return raw.all(setting).stream().map(Parse::glob).toList();
  }
}
