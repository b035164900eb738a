package io.nilwatch.app;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.nilwatch.command.Key;
import io.nilwatch.session.Credentials;
import io.nilwatch.transport.PasswordFile;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.URLDecoder;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The server, and who the proxy is there. No refusal quotes the text, which may hold a password.
 */
record RedisUrl(SocketAddress address, Credentials credentials, boolean tls) {
  // Not java.net.URI, which rejects the underscores in Compose's host names.
  private static final Pattern URL =
      Pattern.compile("(?i)rediss?://(?:([^:]*)(?::(.*))?@)?([^@/]*?)(:\\d+)?(?:/(\\d*))?");

  private static final String DEFAULT_PORT = ":6379";

  static RedisUrl parse(Value upstream, Value passwordFile) {
    Matcher url = URL.matcher(upstream.text());
    if (!url.matches()) {
      SocketAddress unix = Parse.unixSocket(upstream);
      return new RedisUrl(
          unix != null ? unix : address(upstream.text(), upstream),
          credentials("", "", upstream, passwordFile),
          false);
    }
    if (url.group(5) != null && !url.group(5).matches("0?")) {
      throw upstream.refuse("leave the database out: each client selects its own");
    }
    String port = url.group(4) != null ? url.group(4) : DEFAULT_PORT;
    String user = url.group(1) != null ? decode(url.group(1), upstream) : "";
    String password = url.group(2) != null ? decode(url.group(2), upstream) : "";
    return new RedisUrl(
        address(url.group(3) + port, upstream),
        credentials(user, password, upstream, passwordFile),
        upstream.text().regionMatches(true, 0, "rediss", 0, "rediss".length()));
  }

  private static InetSocketAddress address(String hostPort, Value upstream) {
    InetSocketAddress address = Parse.hostPort(hostPort);
    if (address == null || address.getPort() == 0) {
      throw upstream.refuse(
          "expected HOST:PORT or redis://HOST:PORT with a port from 1 to 65535, the same with rediss for TLS, or a socket's path");
    }
    return address;
  }

  private static Credentials credentials(String user, String inUrl, Value upstream, Value file) {
    if (!inUrl.isEmpty() && !file.text().isEmpty()) {
      throw file.refuse("there is a password in " + upstream.place() + " too; give only one");
    }
    String password = file.text().isEmpty() ? inUrl : read(file);
    if (!password.isEmpty()) {
      return new Credentials(user.isEmpty() ? Credentials.DEFAULT_USER : user, password);
    }
    if (!user.isEmpty()) {
      throw upstream.refuse(
          "a user needs a password: write USER:PASSWORD@ or :PASSWORD@, or add "
              + Setting.UPSTREAM_PASSWORD_FILE.flag());
    }
    return Credentials.NONE;
  }

  private static String read(Value file) {
    try {
      String password = PasswordFile.read(Parse.path(file));
      if (password.isEmpty()) {
        throw file.refuse(file.text() + " is empty");
      }
      return password;
    } catch (IOException e) {
      throw Parse.unreadable(file, e);
    }
  }

  /** To one char per byte. Only in a form does a plus stand for a space. */
  private static String decode(String text, Value upstream) {
    try {
      return URLDecoder.decode(Key.utf8(text).latin1().replace("+", "%2B"), ISO_8859_1);
    } catch (IllegalArgumentException e) {
      throw upstream.refuse("write a % in the user or password as %25");
    }
  }
}
