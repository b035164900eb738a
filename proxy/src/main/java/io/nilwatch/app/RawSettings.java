package io.nilwatch.app;

import static java.util.stream.Collectors.joining;

import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The text in force for each setting: from a flag, else a variable, else the file or the default.
 */
final class RawSettings {
  static final List<Setting> RULE_SETTINGS =
      List.of(Setting.ENFORCE, Setting.REPORT, Setting.IGNORE);

  private final Map<Setting, List<Value>> values = new EnumMap<>(Setting.class);
  private final List<String> warnings;

  RawSettings(Flags flags, Map<String, String> environment) {
    Variables variables = new Variables(environment);
    warnings = variables.checkNames();
    Value file = flags.configFile() != null ? flags.configFile() : variables.configFile();
    if (file != null) {
      values.putAll(new SettingsFile(file).values());
    }
    values.putAll(variables.values());
    values.putAll(flags.values());
    // So that --report cross-slot overrides a file's "enforce: cross-slot" instead of clashing.
    List<Value> rules = RULE_SETTINGS.stream().flatMap(setting -> rules(setting).stream()).toList();
    for (Setting setting : RULE_SETTINGS) {
      List<Value> beaten = rules(setting).stream().filter(rule -> isBeaten(rule, rules)).toList();
      values.put(setting, all(setting).stream().filter(value -> !beaten.contains(value)).toList());
    }
  }

  /** The values that choose a rule's action, which {@link IgnoredKeys} leave as it is. */
  List<Value> rules(Setting setting) {
    return all(setting).stream()
        .filter(value -> setting != Setting.IGNORE || !IgnoredKeys.isForm(value))
        .toList();
  }

  List<String> warnings() {
    return warnings;
  }

  /**
   * The values of a repeatable setting. An empty one stands for none, so a flag can clear a list.
   */
  List<Value> all(Setting setting) {
    return values.getOrDefault(setting, List.of()).stream()
        .filter(value -> !value.text().isEmpty())
        .toList();
  }

  Value one(Setting setting) {
    List<Value> given = values.getOrDefault(setting, List.of());
    return given.isEmpty()
        ? new Value(setting.defaultText, Value.Source.DEFAULT, setting.flag())
        : given.get(0);
  }

  boolean has(Setting setting) {
    return !one(setting).text().isEmpty();
  }

  /** Null if the setting is empty. */
  <T> @Nullable T optional(Setting setting, Function<Value, T> parser) {
    return has(setting) ? parser.apply(one(setting)) : null;
  }

  void requireWith(Setting given, Setting needed) {
    if (has(given) && !has(needed)) {
      throw one(given).refuse("this needs " + needed.flag() + " too");
    }
  }

  /** A settings file with the same effect, but for the password, that says where each came from. */
  String describe() {
    return Stream.of(Setting.values()).map(this::describe).collect(joining("\n", "", "\n"));
  }

  private String describe(Setting setting) {
    String text =
        setting.repeatable
            ? all(setting).stream().map(RawSettings::quoted).collect(joining(", ", "[", "]"))
            : quoted(one(setting));
    if (setting == Setting.UPSTREAM || setting == Setting.FLEET_VIA) {
      text = text.replaceFirst("(?s)(://[^:]*:).*@", "$1***@");
    } else if (setting == Setting.FLEET_SECRET && has(setting)) {
      text = "'***'";
    }
    Value first = one(setting);
    String origin =
        switch (first.source()) {
          case DEFAULT -> "default";
          case FILE -> first.place().substring(0, first.place().lastIndexOf(": "));
          case VARIABLE, FLAG -> first.place();
        };
    return "%-44s # %s".formatted(setting.key() + ": " + text, origin);
  }

  private static String quoted(Value value) {
    return "'" + value.text().replace("'", "''") + "'";
  }

  private static boolean isBeaten(Value rule, List<Value> rules) {
    return rules.stream()
        .anyMatch(
            other ->
                Parse.rule(other) == Parse.rule(rule)
                    && other.source().compareTo(rule.source()) > 0);
  }
}
