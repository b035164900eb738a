package io.nilwatch.lab;

import java.util.concurrent.Callable;
import java.util.concurrent.CompletionException;
import picocli.CommandLine;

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
    System.exit(commandLine.execute(args));
  }
}
