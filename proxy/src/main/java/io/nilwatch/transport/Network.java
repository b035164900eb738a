package io.nilwatch.transport;

import io.nilwatch.session.Credentials;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Where the proxy listens, and how it reaches the servers. An address is TCP or a Unix socket;
 * those of servers are left unresolved, so that names are looked up as connections are made.
 *
 * @param seeds more cluster nodes or Sentinels, for while {@code upstream} is down
 * @param credentials for learning the server's version and commands, as given at start-up
 * @param passwordFile where their password came from, if from a file
 * @param sidesUseCredentials whether side connections log in with those too, and not as their
 *     client
 * @param announce the host in rewritten addresses; null for the address that the client dialed
 */
public record Network(
    SocketAddress listen,
    SocketAddress upstream,
    List<InetSocketAddress> seeds,
    Credentials credentials,
    @Nullable PasswordFile passwordFile,
    boolean sidesUseCredentials,
    int firstNodePort,
    int lastNodePort,
    @Nullable String announce,
    @Nullable Tls listenTls,
    @Nullable Tls upstreamTls) {
  /** The same with this as its only server, on which the proxy is always this user. */
  public Network leadingTo(SocketAddress server, Credentials login, @Nullable Tls tls) {
    return new Network(
        listen,
        server,
        List.of(),
        login,
        null,
        true,
        firstNodePort,
        lastNodePort,
        announce,
        listenTls,
        tls);
  }

  /** The proxy's own login as it is now. */
  public Credentials login() {
    return passwordFile == null ? credentials : passwordFile.login();
  }
}
