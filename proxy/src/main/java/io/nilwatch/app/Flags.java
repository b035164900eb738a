package io.nilwatch.app;

import static java.util.function.Predicate.not;
import static java.util.stream.Collectors.joining;

import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;

/** The command line, on which every command has an option for each {@link Setting}. */
final class Flags {
  static final String FOR_JUNIT = "--for-junit";

  private static final String CONFIG = "--config";
  private static final String NO_ATTRIBUTION = "--no-attribution";
  private static final String END_OF_FLAGS = "--";

  private final CommandLine parser;
  private final List<String> arguments;
  private final List<String> testCommand;

  /** For a proxy that starts in this process. */
  Flags(String... arguments) {
    this(new CommandLine(CommandSpec.create()), arguments);
  }

  Flags(CommandLine parser, String... all) {
    for (int i = 0; i < all.length; i++) {
      Undecoded.refuse(all[i], "argument " + (i + 1));
    }
    this.parser = parser;
    // Only what follows -- is run, and never a word that an unquoted glob has left over.
    arguments = Arrays.stream(all).takeWhile(not(END_OF_FLAGS::equals)).toList();
    testCommand = Arrays.stream(all).skip(arguments.size() + 1L).toList();
    addOptions(parser);
    parser.setExpandAtFiles(false).setOverwrittenOptionsAllowed(true);
    parser.setUnmatchedArgumentsAllowed(true).setAllowSubcommandsAsOptionParameters(true);
    try {
      parser.parseArgs(arguments.toArray(String[]::new));
    } catch (ParameterException e) {
      throw new SettingsException(String.valueOf(e.getMessage()));
    }
    if (isCheck()
        && testCommand.isEmpty()
        && !parsed().subcommand().hasMatchedOption(FOR_JUNIT)
        && !parsed().subcommand().isUsageHelpRequested()) {
      throw new SettingsException("check needs a command after --, as in: check -- mvn test");
    }
    if (!isCheck() && !testCommand.isEmpty()) {
      throw new SettingsException("a command after -- is only for nilwatch check");
    }
    for (CommandLine command : parsed().asCommandLineList()) {
      if (!command.getUnmatchedArguments().isEmpty()) {
        throw unknown(command.getUnmatchedArguments().get(0), command);
      }
    }
  }

  private static void addOptions(CommandLine command) {
    CommandSpec spec = command.getCommandSpec();
    spec.addOption(option(CONFIG, "FILE", "A YAML file of settings."));
    for (Setting setting : Setting.values()) {
      spec.addOption(option(setting.flag(), setting.label, setting.help()));
    }
    spec.addOption(
        OptionSpec.builder(NO_ATTRIBUTION).description("The same as --attribution false.").build());
    command.getSubcommands().values().forEach(Flags::addOptions);
  }

  private static OptionSpec option(String flag, String label, String help) {
    return OptionSpec.builder(flag)
        .paramLabel(label)
        .type(String.class)
        // picocli takes it for a format string.
        .description(help.replace("%", "%%"))
        .build();
  }

  ParseResult parsed() {
    return parser.getParseResult();
  }

  private boolean isCheck() {
    return parsed().hasSubcommand() && parsed().subcommand().commandSpec().name().equals("check");
  }

  /** The same for arguments that could not be parsed. */
  static boolean namesCheck(String... arguments) {
    List<String> withValue =
        Stream.concat(Stream.of(CONFIG), Stream.of(Setting.values()).map(Setting::flag)).toList();
    int at = 0;
    while (at < arguments.length && arguments[at].matches("(?s)-(?!-$).*")) {
      at += withValue.contains(arguments[at]) ? 2 : 1;
    }
    return at < arguments.length && arguments[at].equals("check");
  }

  List<String> testCommand() {
    return testCommand;
  }

  /** Each value of this flag, before or after the command's name. */
  List<Value> all(String flag) {
    return parsed().asCommandLineList().stream()
        .flatMap(command -> command.getParseResult().matchedOptionsSet().stream())
        .filter(option -> option.longestName().equals(flag))
        .flatMap(option -> option.originalStringValues().stream())
        .map(text -> new Value(text, Value.Source.FLAG, flag))
        .toList();
  }

  @Nullable Value configFile() {
    return all(CONFIG).stream().reduce((earlier, later) -> later).orElse(null);
  }

  Map<Setting, List<Value>> values() {
    Map<Setting, List<Value>> values = new EnumMap<>(Setting.class);
    for (Setting setting : Setting.values()) {
      List<Value> given = all(setting.flag());
      if (!given.isEmpty()) {
        values.put(setting, setting.repeatable ? given : List.of(given.get(given.size() - 1)));
      }
    }
    for (Value off : all(NO_ATTRIBUTION)) {
      if (!all(Setting.ATTRIBUTION.flag()).isEmpty()) {
        throw new SettingsException("give --attribution or --no-attribution, not both");
      }
      values.put(Setting.ATTRIBUTION, List.of(off.with("false")));
    }
    return values;
  }

  /** Repeats a flag's name but never a value, which may be a password. */
  private SettingsException unknown(String argument, CommandLine command) {
    Map<String, CommandLine> commands = parser.getSubcommands();
    if (!argument.startsWith("-")) {
      return new SettingsException(
          commands.keySet().stream()
              .filter(name -> argument.equals(arguments.get(0)) && Spelling.isTypo(argument, name))
              .findFirst()
              .map(name -> "unknown command; the nearest is " + name)
              .orElse(
                  ("argument %s belongs to no flag. Each flag takes one value, so quote a glob; the"
                          + " commands are validate, doctor, report and check; see --help")
                      .formatted(arguments.lastIndexOf(argument) + 1)));
    }
    String name = argument.replaceFirst("(?s)^(--[\\w-]*|-.).*", "$1");
    String owners =
        commands.values().stream()
            .filter(other -> flagsOf(other).contains(name))
            .map(CommandLine::getCommandName)
            .collect(joining(" and "));
    return new SettingsException(
        owners.isEmpty()
            ? "unknown flag %s; the nearest is %s"
                .formatted(name, Spelling.nearest(argument.split("=", 2)[0], flagsOf(command)))
            : name + " is only for nilwatch " + owners + ", and follows that word");
  }

  private static Set<String> flagsOf(CommandLine command) {
    return command.getCommandSpec().optionsMap().keySet();
  }
}
