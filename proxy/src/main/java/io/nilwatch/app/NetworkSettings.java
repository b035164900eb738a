package io.nilwatch.app;

import io.nilwatch.session.Credentials;
import io.nilwatch.transport.Network;
import io.nilwatch.transport.PasswordFile;
import io.nilwatch.transport.Tls;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.EnumSet;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The settings for addresses and TLS, checked against each other. */
final class NetworkSettings {
  private static final Pattern PORT_RANGE = Pattern.compile("(\\d{1,5}) ?- ?(\\d{1,5})");

  private NetworkSettings() {}

  /** The same, but for the Redis that carries the fleet's messages. */
  static Network via(RawSettings raw, Network network) {
    Value given = raw.one(Setting.FLEET_VIA);
    RedisUrl via = RedisUrl.parse(given, given.with(""));
    return network.leadingTo(
        via.address(), via.credentials(), via.tls() ? upstreamTls(raw, null) : null);
  }

  static Network of(RawSettings raw) {
    SocketAddress unix = Parse.unixSocket(raw.one(Setting.LISTEN));
    SocketAddress listen = unix != null ? unix : Parse.localAddress(raw.one(Setting.LISTEN));
    RedisUrl upstream =
        RedisUrl.parse(raw.one(Setting.UPSTREAM), raw.one(Setting.UPSTREAM_PASSWORD_FILE));
    if (isSame(listen, upstream.address())) {
      throw raw.one(Setting.UPSTREAM).refuse("this is nilwatch's own listen address");
    }
    boolean anyTls = upstream.tls() || raw.one(Setting.FLEET_VIA).text().matches("(?is)rediss:.*");
    for (Setting setting : EnumSet.range(Setting.UPSTREAM_CA, Setting.UPSTREAM_SERVER_NAME)) {
      if (raw.has(setting) && !anyTls) {
        throw raw.one(setting).refuse("this needs a rediss:// upstream");
      }
    }
    Value sideUser = raw.one(Setting.SIDE_USER);
    boolean sidesUseUpstream =
        Parse.oneOf(sideUser, List.of("client", "upstream")).equals("upstream");
    if (sidesUseUpstream && upstream.credentials().equals(Credentials.NONE)) {
      throw sideUser.refuse("this needs a password with " + Setting.UPSTREAM.flag());
    }
    Value ports = raw.one(Setting.NODE_PORTS);
    Matcher range = PORT_RANGE.matcher(ports.text());
    int first = range.matches() ? Integer.parseInt(range.group(1)) : 0;
    int last = first > 0 ? Integer.parseInt(range.group(2)) : 0;
    if (first == 0 || last < first || last > Parse.MAX_PORT) {
      throw ports.isNot("FIRST-LAST, as in 20000-20999");
    }
    return new Network(
        listen,
        upstream.address(),
        raw.all(Setting.SEED).stream().map(NetworkSettings::seed).toList(),
        upstream.credentials(),
        raw.optional(
            Setting.UPSTREAM_PASSWORD_FILE,
            file -> new PasswordFile(Parse.path(file), upstream.credentials())),
        sidesUseUpstream,
        first,
        last,
        raw.optional(Setting.ANNOUNCE, NetworkSettings::host),
        listenTls(raw),
        upstream.tls()
            ? upstreamTls(raw, raw.optional(Setting.UPSTREAM_SERVER_NAME, NetworkSettings::host))
            : null);
  }

  private static InetSocketAddress seed(Value value) {
    InetSocketAddress address = Parse.hostPort(value.text());
    if (address == null || address.getPort() == 0) {
      throw value.refuse("expected HOST:PORT; the scheme and login are those of --upstream");
    }
    return address;
  }

  private static String host(Value value) {
    if (!value.text().matches("[\\w.-]*|[0-9a-fA-F]*:[0-9a-fA-F]*:[0-9a-fA-F:.]*")) {
      throw value.isNot("a host without a port");
    }
    return value.text();
  }

  private static @Nullable Tls listenTls(RawSettings raw) {
    raw.requireWith(Setting.LISTEN_CA, Setting.LISTEN_CERT);
    Tls.PemFiles files = files(raw, Setting.LISTEN_CERT, Setting.LISTEN_KEY, Setting.LISTEN_CA);
    try {
      return raw.has(Setting.LISTEN_CERT) ? Tls.forListener(files) : null;
    } catch (IOException e) {
      throw new SettingsException("cannot use the listener's TLS files: " + e.getMessage());
    }
  }

  private static Tls upstreamTls(RawSettings raw, @Nullable String serverName) {
    try {
      return Tls.forUpstream(
          files(raw, Setting.UPSTREAM_CERT, Setting.UPSTREAM_KEY, Setting.UPSTREAM_CA), serverName);
    } catch (IOException e) {
      throw new SettingsException("cannot use the TLS files for Redis: " + e.getMessage());
    }
  }

  private static Tls.PemFiles files(
      RawSettings raw, Setting certificate, Setting key, Setting authority) {
    raw.requireWith(certificate, key);
    raw.requireWith(key, certificate);
    return new Tls.PemFiles(
        raw.optional(certificate, NetworkSettings::readable),
        raw.optional(key, NetworkSettings::readable),
        raw.optional(authority, NetworkSettings::readable));
  }

  private static Path readable(Value file) {
    if (!Files.isReadable(Parse.path(file))) {
      throw file.refuse("cannot read " + file.text());
    }
    return Parse.path(file);
  }

  /** Catches the usual ways to point the proxy at itself, without looking a name up. */
  private static boolean isSame(SocketAddress one, SocketAddress other) {
    if (!(one instanceof InetSocketAddress listen && other instanceof InetSocketAddress upstream)) {
      return one.equals(other);
    }
    String host = upstream.getHostString();
    boolean wildcard = listen.getAddress().isAnyLocalAddress();
    boolean loopback = host.equalsIgnoreCase("localhost") || host.equals("127.0.0.1");
    return listen.getPort() == upstream.getPort()
        && (host.equalsIgnoreCase(listen.getHostString())
            || (loopback
                && (wildcard || listen.getAddress().getHostAddress().equals("127.0.0.1"))));
  }
}
