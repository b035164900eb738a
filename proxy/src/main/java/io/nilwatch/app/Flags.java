package io.nilwatch.app;

import static java.util.function.Predicate.not;
import static java.util.stream.Collectors.joining;

import io.nilwatch.rules.Rule;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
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
    REPORT,
    CHECK,
    DOCTOR,
    HELP,
    VERSION
  }

  private static final String CONFIG = "--config";
  private static final String NO_ATTRIBUTION = "--no-attribution";
  private static final String JSON = "--json";
  private static final String FLEET = "--fleet";
  private static final String RANGE = "--range";
  static final String WHOLE_RUN = "all";
  private static final String FAIL_ON = "--fail-on";
  private static final String KEY_PREFIX = "--key-prefix";
  private static final String END_OF_FLAGS = "--";
  private static final String CHECK = "check";
  private static final Map<String, Command> COMMANDS =
      Map.of(
          "validate",
          Command.VALIDATE,
          "report",
          Command.REPORT,
          CHECK,
          Command.CHECK,
          "doctor",
          Command.DOCTOR);

  private final CommandLine parser = new CommandLine(spec());
  private final ParseResult parsed;
  private final List<String> testCommand;

  Flags(String... arguments) {
    for (int i = 0; i < arguments.length; i++) {
      Undecoded.refuse(arguments[i], "argument " + (i + 1));
    }
    List<String> all = List.of(arguments);
    int end = all.contains(END_OF_FLAGS) ? all.indexOf(END_OF_FLAGS) : all.size();
    testCommand = all.stream().skip(end + 1L).toList();
    parser.setExpandAtFiles(false).setOverwrittenOptionsAllowed(true);
    parser.setUnmatchedArgumentsAllowed(true);
    try {
      parsed = parser.parseArgs(Arrays.copyOf(arguments, end));
    } catch (ParameterException e) {
      throw new SettingsException(String.valueOf(e.getMessage()));
    }
    List<String> rest = parsed.unmatched();
    int commands = !rest.isEmpty() && COMMANDS.containsKey(rest.get(0)) ? 1 : 0;
    if (command() == Command.CHECK && testCommand.isEmpty()) {
      throw new SettingsException("check needs a command after --, as in: check -- mvn test");
    }
    if (rest.size() > commands) {
      throw unknown(rest.get(commands), all.subList(0, end));
    }
    onlyWith(JSON, wantsJson(), Command.REPORT, Command.CHECK);
    onlyWith(FLEET, wantsFleet(), Command.REPORT);
    onlyWith(RANGE, parsed.hasMatchedOption(RANGE), Command.REPORT);
    onlyWith(KEY_PREFIX, parsed.hasMatchedOption(KEY_PREFIX), Command.DOCTOR);
    onlyWith(FAIL_ON, !failOn().isEmpty(), Command.CHECK);
    onlyWith("a command after --", !testCommand.isEmpty(), Command.CHECK);
    OptionSpec admin = parsed.matchedOption(Setting.ADMIN.flag());
    if (command() == Command.REPORT && admin != null && admin.originalStringValues().size() > 1) {
      throw new SettingsException("report takes one --admin; for every sidecar, add " + FLEET);
    }
    if (parsed.hasMatchedOption(NO_ATTRIBUTION)
        && parsed.hasMatchedOption(Setting.ATTRIBUTION.flag())) {
      throw new SettingsException("give --attribution or --no-attribution, not both");
    }
  }

  /** Can be told even of arguments that do not parse. */
  static boolean isCheck(String... arguments) {
    return Arrays.stream(arguments).takeWhile(not(END_OF_FLAGS::equals)).anyMatch(CHECK::equals);
  }

  Command command() {
    if (parsed.isUsageHelpRequested()) {
      return Command.HELP;
    }
    if (parsed.isVersionHelpRequested()) {
      return Command.VERSION;
    }
    return parsed.unmatched().stream().findFirst().map(COMMANDS::get).orElse(Command.RUN);
  }

  List<String> testCommand() {
    return testCommand;
  }

  boolean wantsJson() {
    return parsed.hasMatchedOption(JSON);
  }

  boolean wantsFleet() {
    return parsed.hasMatchedOption(FLEET);
  }

  /** In the API's own form. */
  String range() {
    String range = parsed.matchedOptionValue(RANGE, WHOLE_RUN);
    if (!range.equals(WHOLE_RUN) && !range.matches("[1-9]\\d{0,4}[smh]")) {
      throw new Value(range, Value.Source.FLAG, RANGE)
          .isNot("all, or a time such as 90s, 5m or 1h");
    }
    return range;
  }

  String keyPrefix() {
    return parsed.matchedOptionValue(KEY_PREFIX, "");
  }

  List<Value> failOn() {
    return parsed.matchedOptionValue(FAIL_ON, List.<String>of()).stream()
        .map(text -> new Value(text, Value.Source.FLAG, FAIL_ON))
        .toList();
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

  private void onlyWith(String what, boolean given, Command... owners) {
    boolean asking = command() == Command.HELP || command() == Command.VERSION;
    if (given && !asking && !List.of(owners).contains(command())) {
      throw new SettingsException(
          Arrays.stream(owners)
              .map(owner -> owner.name().toLowerCase(Locale.ROOT))
              .collect(joining(" and ", what + " is only for nilwatch ", "")));
    }
  }

  /** Repeats a flag's name but never a value, which may be a password. */
  private SettingsException unknown(String argument, List<String> arguments) {
    if (!argument.startsWith("-")) {
      String command = Spelling.nearest(argument, COMMANDS.keySet());
      boolean first = argument.equals(arguments.get(0));
      if (first && !argument.equals(command) && Spelling.isTypo(argument, command)) {
        return new SettingsException("unknown command; the nearest is " + command);
      }
      return new SettingsException(
          ("argument %s belongs to no flag. Each flag takes one value, so quote a glob; the"
                  + " commands are validate, doctor, report and check; see --help")
              .formatted(arguments.lastIndexOf(argument) + 1));
    }
    String name = argument.replaceFirst("(?s)^(--[\\w-]*|-.).*", "$1");
    String whole = argument.split("=", 2)[0];
    List<String> flags =
        parser.getCommandSpec().options().stream().map(OptionSpec::longestName).toList();
    return new SettingsException(
        "unknown flag " + name + "; the nearest is " + Spelling.nearest(whole, flags));
  }

  private static CommandSpec spec() {
    CommandSpec spec = CommandSpec.create().name("nilwatch");
    spec.usageMessage()
        .width(100)
        .longOptionsMaxWidth(32)
        .sortOptions(false)
        .customSynopsis(
            "nilwatch [validate] [FLAG...]",
            "       nilwatch doctor [--key-prefix TEXT] [FLAG...]",
            "       nilwatch report [--admin HOST:PORT] [--fleet] [--range TIME] [--json]",
            "       nilwatch check [--fail-on RULE]... [--json] [FLAG...] -- COMMAND...")
        .description(
            "Relays Redis traffic, explains each nil EXEC and releases lingering watches.",
            "With 'validate' it only checks the settings and prints those in force.",
            "'doctor' asks Redis which features will work for the user of --upstream, and writes nothing.",
            "'report' prints what a running proxy has seen.",
            "'check' runs COMMAND with REDIS_URL set to a proxy of its own, and fails on harm.",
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
    spec.addOption(
        option(KEY_PREFIX, "TEXT", "For doctor: how the keys that the user may read begin.")
            .build());
    spec.addOption(toggle("For report: cover every sidecar of the fleet.", FLEET).build());
    spec.addOption(
        option(RANGE, "TIME", "For report: only the last 5m, 1h and so on. Default: all").build());
    spec.addOption(toggle("For report and check: print JSON.", JSON).build());
    spec.addOption(
        option(
                FAIL_ON,
                "RULE",
                "For check: a rule, mistakes, all or none. Repeatable. Default: mistakes")
            .type(List.class)
            .auxiliaryTypes(String.class)
            .build());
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
        // picocli takes it for a format string.
        .description(description.replace("%", "%%"));
  }

  private static OptionSpec.Builder toggle(String description, String... names) {
    return OptionSpec.builder(names).arity("0").type(boolean.class).description(description);
  }
}
