package io.nilwatch.app;

import io.nilwatch.session.Credentials;
import io.nilwatch.transport.Network;
import io.nilwatch.transport.Tls;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The settings for addresses and TLS, checked against each other. */
final class NetworkSettings {
  private static final Pattern PORT_RANGE = Pattern.compile("(\\d{1,5}) ?- ?(\\d{1,5})");

  private enum SideUser {
    CLIENT,
    UPSTREAM
  }

  private final RawSettings raw;

  private NetworkSettings(RawSettings raw) {
    this.raw = raw;
  }

  static Network of(RawSettings raw) {
    return new NetworkSettings(raw).network();
  }

  /** The same, but for the Redis that carries the fleet's messages. */
  static Network via(RawSettings raw, Network network) {
    Value given = raw.one(Setting.FLEET_VIA);
    Upstream via = Upstream.parse(given, new Value("", Value.Source.DEFAULT, given.place()));
    NetworkSettings settings = new NetworkSettings(raw);
    Tls.PemFiles files =
        settings.files(Setting.UPSTREAM_CERT, Setting.UPSTREAM_KEY, Setting.UPSTREAM_CA);
    try {
      return new Network(
          network.listen(),
          via.address(),
          List.of(),
          via.credentials(),
          null,
          true,
          network.firstNodePort(),
          network.lastNodePort(),
          null,
          null,
          via.tls() ? Tls.forUpstream(files, null) : null);
    } catch (IOException e) {
      throw given.refuse("cannot use the TLS files for Redis: " + e.getMessage());
    }
  }

  private Network network() {
    SocketAddress unix = Parse.unixSocket(raw.one(Setting.LISTEN));
    SocketAddress listen = unix != null ? unix : Parse.localAddress(raw.one(Setting.LISTEN));
    Upstream upstream =
        Upstream.parse(raw.one(Setting.UPSTREAM), raw.one(Setting.UPSTREAM_PASSWORD_FILE));
    if (isSame(listen, upstream.address())) {
      throw raw.one(Setting.UPSTREAM).refuse("this is nilwatch's own listen address");
    }
    Value sideUser = raw.one(Setting.SIDE_USER);
    boolean sidesUseUpstream = Parse.oneOf(sideUser, SideUser.values()) == SideUser.UPSTREAM;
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
        upstream.passwordFile(raw.one(Setting.UPSTREAM_PASSWORD_FILE)),
        sidesUseUpstream,
        first,
        last,
        host(Setting.ANNOUNCE),
        listenTls(),
        upstreamTls(upstream.tls()));
  }

  private static InetSocketAddress seed(Value value) {
    InetSocketAddress address = Parse.hostPort(value.text());
    if (address == null || address.getPort() == 0) {
      throw value.refuse("expected HOST:PORT; the scheme and login are those of --upstream");
    }
    return address;
  }

  private @Nullable String host(Setting setting) {
    Value value = raw.one(setting);
    if (!value.text().matches("[\\w.-]*|[0-9a-fA-F]*:[0-9a-fA-F]*:[0-9a-fA-F:.]*")) {
      throw value.isNot("a host without a port");
    }
    return isGiven(setting) ? value.text() : null;
  }

  private @Nullable Tls listenTls() {
    requireWith(Setting.LISTEN_CA, Setting.LISTEN_CERT);
    Tls.PemFiles files = files(Setting.LISTEN_CERT, Setting.LISTEN_KEY, Setting.LISTEN_CA);
    try {
      return isGiven(Setting.LISTEN_CERT) ? Tls.forListener(files) : null;
    } catch (IOException e) {
      throw new SettingsException("cannot use the listener's TLS files: " + e.getMessage());
    }
  }

  private @Nullable Tls upstreamTls(boolean wanted) {
    boolean viaTls = raw.one(Setting.FLEET_VIA).text().matches("(?is)rediss:.*");
    for (Setting setting :
        List.of(
            Setting.UPSTREAM_CA,
            Setting.UPSTREAM_CERT,
            Setting.UPSTREAM_KEY,
            Setting.UPSTREAM_SERVER_NAME)) {
      if (!wanted && !viaTls && isGiven(setting)) {
        throw raw.one(setting).refuse("this needs a rediss:// upstream");
      }
    }
    Tls.PemFiles files = files(Setting.UPSTREAM_CERT, Setting.UPSTREAM_KEY, Setting.UPSTREAM_CA);
    try {
      return wanted ? Tls.forUpstream(files, host(Setting.UPSTREAM_SERVER_NAME)) : null;
    } catch (IOException e) {
      throw new SettingsException("cannot use the TLS files for Redis: " + e.getMessage());
    }
  }

  private Tls.PemFiles files(Setting certificate, Setting key, Setting authority) {
    requireWith(certificate, key);
    requireWith(key, certificate);
    return new Tls.PemFiles(file(certificate), file(key), file(authority));
  }

  private @Nullable Path file(Setting setting) {
    Value value = raw.one(setting);
    if (isGiven(setting) && !Files.isReadable(Parse.path(value))) {
      throw value.refuse("cannot read " + value.text());
    }
    return isGiven(setting) ? Parse.path(value) : null;
  }

  private void requireWith(Setting given, Setting needed) {
    if (isGiven(given) && !isGiven(needed)) {
      throw raw.one(given).refuse("this needs " + needed.flag() + " too");
    }
  }

  private boolean isGiven(Setting setting) {
    return !raw.one(setting).text().isEmpty();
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
