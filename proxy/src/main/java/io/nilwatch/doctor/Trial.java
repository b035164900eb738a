package io.nilwatch.doctor;

import io.nilwatch.resp.Reply;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * What a server said to a command that the proxy needs.
 *
 * @param command its name as an ACL spells it
 */
record Trial(String command, Reply reply) {
  private static final Set<String> CONTAINERS =
      Set.of("CLIENT", "CLUSTER", "COMMAND", "MEMORY", "SENTINEL");

  /** The command ran, and found the connection in the wrong state for it. */
  private static final Pattern OUT_OF_TURN =
      Pattern.compile("without MULTI|CACHING can be called only|CACHING NO is only valid");

  static Trial to(Reply words, Reply reply) {
    String name = words.item(0).text();
    if (CONTAINERS.contains(name) && words.items().size() > 1) {
      name += "|" + words.item(1).text();
    }
    return new Trial(name.toLowerCase(Locale.ROOT), reply);
  }

  /** A refused {@code EXEC} has this inside an {@code EXECABORT}. */
  private boolean isNoPerm() {
    return reply.isError() && reply.text().contains("NOPERM");
  }

  /** Redis looks at a key or channel only once the user may run the command. */
  boolean deniesArgument() {
    return isNoPerm() && reply.text().contains("permissions to access");
  }

  /** From Valkey 9.1. This comes first, and hides whether the command or the key is allowed. */
  boolean deniesDatabase() {
    return isNoPerm() && reply.text().contains("access database");
  }

  boolean isDenied() {
    return isNoPerm() && !deniesArgument();
  }

  /** Redis redirects only a command that it has, and that the user may run. */
  boolean isRedirected() {
    return reply.isError("MOVED ") || reply.isError("ASK ") || reply.isError("REDIRECT ");
  }

  /** The server lacks the command, has it renamed, or refuses it to everybody. */
  boolean isLacking() {
    return reply.isError()
        && !isNoPerm()
        && !isRedirected()
        && !OUT_OF_TURN.matcher(reply.text()).find();
  }

  boolean isAllowed() {
    return !isDenied() && !isLacking();
  }

  String right() {
    return "+" + command;
  }

  /** As the manual spells it. */
  String name() {
    return command.toUpperCase(Locale.ROOT).replace('|', ' ');
  }
}
