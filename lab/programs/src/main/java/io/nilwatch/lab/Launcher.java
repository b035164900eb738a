package io.nilwatch.lab;

import java.util.concurrent.Callable;
import java.util.concurrent.CompletionException;
import picocli.CommandLine;
import picocli.CommandLine.Model.OptionSpec;

/** Runs a lab program and exits, which also ends every server that it started. */
public final class Launcher {
  private Launcher() {}

  public static void run(Callable<Integer> program, String... args) {
    CommandLine commandLine =
        new CommandLine(program)
            .setExecutionExceptionHandler(
                (failure, command, parsed) -> {
                  Throwable cause =
                      failure instanceof CompletionException ? failure.getCause() : failure;
                  System.err.println(command.getCommandName() + ": " + cause);
                  return 1;
                });
    commandLine
        .getCommandSpec()
        .addOption(
            OptionSpec.builder("-h", "--help")
                .usageHelp(true)
                .description("Show this help.")
                .build());
    System.exit(commandLine.execute(args));
  }
}
