package io.nilwatch.app;

import static java.util.stream.Collectors.joining;

import io.nilwatch.rules.Rule;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;

/** The command line, with an option for each {@link Setting}. */
final class Flags {
  enum Command {
    RUN,
    VALIDATE,
    HELP,
    VERSION
  }

  private static final String CONFIG = "--config";
  private static final String NO_ATTRIBUTION = "--no-attribution";
  private static final String VALIDATE = "validate";

  private final CommandLine parser = new CommandLine(spec());
  private final ParseResult parsed;

  Flags(String... arguments) {
    parser.setExpandAtFiles(false).setOverwrittenOptionsAllowed(true);
    parser.setUnmatchedArgumentsAllowed(true);
    try {
      parsed = parser.parseArgs(arguments);
    } catch (ParameterException e) {
      throw new SettingsException(String.valueOf(e.getMessage()));
    }
    List<String> rest = parsed.unmatched();
    int commands = !rest.isEmpty() && rest.get(0).equals(VALIDATE) ? 1 : 0;
    if (rest.size() > commands) {
      throw unknown(rest.get(commands), Arrays.asList(arguments));
    }
    if (parsed.hasMatchedOption(NO_ATTRIBUTION)
        && parsed.hasMatchedOption(Setting.ATTRIBUTION.flag())) {
      throw new SettingsException("give --attribution or --no-attribution, not both");
    }
  }

  Command command() {
    if (parsed.isUsageHelpRequested()) {
      return Command.HELP;
    }
    if (parsed.isVersionHelpRequested()) {
      return Command.VERSION;
    }
    return parsed.unmatched().isEmpty() ? Command.RUN : Command.VALIDATE;
  }

  String help() {
    return parser.getUsageMessage(CommandLine.Help.Ansi.OFF);
  }

  @Nullable Value configFile() {
    OptionSpec option = parsed.matchedOption(CONFIG);
    return option == null ? null : new Value(option.getValue(), Value.Source.FLAG, CONFIG);
  }

  Map<Setting, List<Value>> values() {
    Map<Setting, List<Value>> values = new EnumMap<>(Setting.class);
    for (Setting setting : Setting.values()) {
      OptionSpec option = parsed.matchedOption(setting.flag());
      if (option != null) {
        List<String> texts =
            setting.repeatable
                ? option.<List<String>>getValue()
                : List.of(option.<String>getValue());
        values.put(
            setting,
            texts.stream()
                .map(text -> new Value(text, Value.Source.FLAG, setting.flag()))
                .toList());
      }
    }
    if (parsed.hasMatchedOption(NO_ATTRIBUTION)) {
      values.put(
          Setting.ATTRIBUTION, List.of(new Value("false", Value.Source.FLAG, NO_ATTRIBUTION)));
    }
    return values;
  }

  /** Repeats a flag's name but never a value, which may be a password. */
  private SettingsException unknown(String argument, List<String> arguments) {
    if (!argument.startsWith("-")) {
      return new SettingsException(
          ("argument %s belongs to no flag. Each flag takes one value, so quote a glob; the only"
                  + " command is validate; see --help")
              .formatted(arguments.lastIndexOf(argument) + 1));
    }
    String name = argument.replaceFirst("(?s)^(--[\\w-]*|-.).*", "$1");
    List<String> flags =
        parser.getCommandSpec().options().stream().map(OptionSpec::longestName).toList();
    return new SettingsException(
        "unknown flag " + name + "; the nearest is " + Spelling.nearest(name, flags));
  }

  private static CommandSpec spec() {
    CommandSpec spec = CommandSpec.create().name("nilwatch");
    spec.usageMessage()
        .width(100)
        .longOptionsMaxWidth(32)
        .sortOptions(false)
        .customSynopsis("nilwatch [validate] [FLAG...]")
        .description(
            "Relays Redis traffic, explains each nil EXEC and releases lingering watches.",
            "With 'validate' it only checks the settings and prints those in force.",
            "")
        .footer(
            "",
            "Rules: " + Arrays.stream(Rule.values()).map(Rule::id).collect(joining(", ")) + ".",
            "--release-after is also NILWATCH_RELEASE_AFTER, and release-after in the file, and so on.",
            "A flag beats a variable, which beats the file. Traces follow the OTEL_* variables.");
    spec.addOption(option(CONFIG, "FILE", "A YAML file of settings.").build());
    for (Setting setting : Setting.values()) {
      spec.addOption(option(setting));
    }
    spec.addOption(toggle("The same as --attribution false.", NO_ATTRIBUTION).build());
    spec.addOption(toggle("Print this help.", "-h", "--help").usageHelp(true).build());
    spec.addOption(toggle("Print the version.", "-V", "--version").versionHelp(true).build());
    return spec;
  }

  private static OptionSpec option(Setting setting) {
    if (setting.repeatable) {
      return option(setting.flag(), setting.label, setting.purpose + " Repeatable.")
          .type(List.class)
          .auxiliaryTypes(String.class)
          .build();
    }
    String standard = setting.defaultText.isEmpty() ? "" : " Default: " + setting.defaultText;
    return option(setting.flag(), setting.label, setting.purpose + standard).build();
  }

  private static OptionSpec.Builder option(String flag, String label, String description) {
    return OptionSpec.builder(flag)
        .paramLabel(label)
        .arity("1")
        .type(String.class)
        .description(description);
  }

  private static OptionSpec.Builder toggle(String description, String... names) {
    return OptionSpec.builder(names).arity("0").type(boolean.class).description(description);
  }
}
