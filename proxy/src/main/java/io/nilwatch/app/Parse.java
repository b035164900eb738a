package io.nilwatch.app;

import io.nilwatch.command.Glob;
import io.nilwatch.redaction.KeyText;
import io.nilwatch.rules.Rule;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.UnixDomainSocketAddress;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * From a setting's text to its value, or to a refusal that names the place and what is expected.
 */
final class Parse {
  static final int MAX_PORT = 65_535;
  private static final Pattern HOST_PORT =
      Pattern.compile("(?:\\[([0-9a-fA-F:.]+(?:%\\w+)?)]|([\\w.-]+)):(\\d{1,5})");
  private static final Pattern UNIX_SOCKET =
      Pattern.compile("(?i)(?:(?:redis\\+)?unix:(?://)?)?(\\.{0,2}/[^\\x00?]+)");
  private static final Pattern DURATION = Pattern.compile("(\\d{1,9}(?:\\.\\d+)?) ?(ms|s|m|h)");

  private Parse() {}

  /** An address to bind. Port 0 picks a free port. */
  static InetSocketAddress localAddress(Value value) {
    InetSocketAddress named = hostPort(value.text());
    if (named == null) {
      throw value.isNot("HOST:PORT, as in 127.0.0.1:1234 or [::1]:1234");
    }
    InetSocketAddress resolved = new InetSocketAddress(named.getHostString(), named.getPort());
    if (resolved.isUnresolved()) {
      throw value.refuse("unknown host " + named.getHostString());
    }
    return resolved;
  }

  /** Unresolved; null if the text has another form. */
  static @Nullable InetSocketAddress hostPort(String text) {
    Matcher parts = HOST_PORT.matcher(text);
    if (!parts.matches() || Integer.parseInt(parts.group(3)) > MAX_PORT) {
      return null;
    }
    String host = parts.group(1) != null ? parts.group(1) : parts.group(2);
    return InetSocketAddress.createUnresolved(host, Integer.parseInt(parts.group(3)));
  }

  /** Null unless the text is a path, bare or after {@code unix://}. */
  static @Nullable UnixDomainSocketAddress unixSocket(Value value) {
    Matcher path = UNIX_SOCKET.matcher(value.text());
    return path.matches() ? UnixDomainSocketAddress.of(path(value.with(path.group(1)))) : null;
  }

  /** A list written as one glob would match nothing, and so redact nothing, in silence. */
  static Glob glob(Value value) {
    if (value.text().contains("*,")) {
      throw value.isNot("one glob; give each on its own, or write a literal comma as \\,");
    }
    return new Glob(value.text());
  }

  static String hostName(Value value) {
    if (!value.text().matches("[\\w.-]+")) {
      throw value.isNot("a host name without a port");
    }
    return value.text();
  }

  static String name(Value value) {
    if (!KeyText.printable(value.text()).equals(value.text())) {
      throw value.refuse("expected a name of up to 200 printable characters");
    }
    return value.text();
  }

  static Duration duration(Value value) {
    Matcher parts = DURATION.matcher(lower(value));
    if (!parts.matches()) {
      throw value.isNot("a duration with a unit, as in 500ms, 2s or 1m");
    }
    double unitNanos =
        switch (parts.group(2)) {
          case "ms" -> 1e6;
          case "s" -> 1e9;
          case "m" -> 60e9;
          default -> 3600e9;
        };
    return Duration.ofNanos(Math.round(Double.parseDouble(parts.group(1)) * unitNanos));
  }

  /** The limits are written as a setting's value is, and the refusal quotes them. */
  static Duration duration(Value value, String shortest, String longest) {
    Duration duration = duration(value);
    if (duration.compareTo(duration(value.with(shortest))) < 0
        || duration.compareTo(duration(value.with(longest))) > 0) {
      throw value.isNot("between " + shortest + " and " + longest);
    }
    return duration;
  }

  static int count(Value value, int min, int max) {
    int count = value.text().matches("\\d{1,9}") ? Integer.parseInt(value.text()) : -1;
    if (count < min || count > max) {
      throw value.isNot("a whole number from " + min + " to " + max);
    }
    return count;
  }

  static boolean bool(Value value) {
    return switch (lower(value)) {
      case "true", "yes", "on" -> true;
      case "false", "no", "off" -> false;
      default -> throw value.isNot("true or false");
    };
  }

  static Rule rule(Value value) {
    return oneOf(value, Rule.values());
  }

  /** A constant by its name, in any case and with hyphens for underscores. */
  static <E extends Enum<E>> E oneOf(Value value, E[] constants) {
    List<String> names =
        Arrays.stream(constants)
            .map(constant -> constant.name().toLowerCase(Locale.ROOT).replace('_', '-'))
            .toList();
    return constants[names.indexOf(oneOf(value, names))];
  }

  static String oneOf(Value value, List<String> names) {
    if (!names.contains(lower(value))) {
      throw value.isNot(
          "one of %s; the nearest is %s"
              .formatted(String.join(", ", names), Spelling.nearest(value.text(), names)));
    }
    return lower(value);
  }

  static Path path(Value value) {
    try {
      return Path.of(value.text());
    } catch (InvalidPathException e) {
      throw value.isNot("a path in this locale");
    }
  }

  static SettingsException unreadable(Value path, IOException cause) {
    return path.refuse("cannot read " + path.text() + ": " + reason(cause));
  }

  static String reason(IOException cause) {
    if (cause instanceof NoSuchFileException) {
      return "no such file";
    }
    if (cause instanceof FileAlreadyExistsException) {
      return "not a directory";
    }
    return cause instanceof AccessDeniedException
        ? "permission denied"
        : String.valueOf(cause.getMessage());
  }

  private static String lower(Value value) {
    return value.text().toLowerCase(Locale.ROOT);
  }
}
