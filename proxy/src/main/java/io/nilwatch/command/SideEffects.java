package io.nilwatch.command;

import java.util.Set;

/** Tells the commands that only ask, or only set up their own connection, from all others. */
public final class SideEffects {
  private static final Set<String> DESPITE_WRITING_NO_KEY =
      Set.of(
          "SPUBLISH",
          "XREADGROUP",
          "CLIENT KILL",
          "CLIENT PAUSE",
          "CLIENT UNPAUSE",
          "CLIENT UNBLOCK");

  /** Loading a script changes no data, and some clients do it as they connect. */
  private static final Set<String> KEYLESS_WITHOUT =
      Set.of(
          "ACL WHOAMI",
          "CLUSTER INFO",
          "CLUSTER MYID",
          "COMMAND",
          "COMMAND COUNT",
          "COMMAND DOCS",
          "COMMAND INFO",
          "CONFIG GET",
          "DBSIZE",
          "KEYS",
          "PING",
          "RANDOMKEY",
          "SCAN",
          "SCRIPT EXISTS",
          "SCRIPT LOAD",
          "TIME");

  private SideEffects() {}

  /** Whether other clients could tell that it has run. True for a command that is not known. */
  public static boolean mayHave(Command command) {
    if (command.writes()
        || isOnWholeDatabase(command)
        || DESPITE_WRITING_NO_KEY.contains(command.name())) {
      return true;
    }
    return command.kind() == Kind.PLAIN
        && command.keySpecs().length == 0
        && !KEYLESS_WITHOUT.contains(command.name());
  }

  /**
   * Whether it may change keys of which it gives no sign. A script that declares any is believed.
   */
  public static boolean mayWriteUnnamedKeys(Request whole) {
    return whole.hasHiddenWrites()
        || isOnWholeDatabase(whole.command())
        || (whole.command().writes() && whole.hasHiddenKeys() && whole.keyCount() == 0);
  }

  private static boolean isOnWholeDatabase(Command command) {
    Kind kind = command.kind();
    return kind == Kind.FLUSHDB || kind == Kind.FLUSHALL || kind == Kind.SWAPDB;
  }
}
