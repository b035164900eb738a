package io.nilwatch.doctor;

import io.netty.handler.ssl.NotSslRecordException;
import io.netty.handler.ssl.SslHandshakeTimeoutException;
import io.nilwatch.redaction.KeyText;
import io.nilwatch.resp.Reply;
import io.nilwatch.session.Credentials;
import io.nilwatch.transport.Transport;
import java.net.UnknownHostException;
import java.nio.channels.ClosedChannelException;
import java.security.cert.CertificateException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import javax.net.ssl.SSLException;

/** What to do about a server that cannot be reached or logged in to. */
final class LoginAdvice {
  private static final String TRY_PLAIN = " If it does not speak TLS, use redis://.";
  private static final String TRY_TLS = " If it needs TLS, use rediss://.";

  private LoginAdvice() {}

  static String forFailure(Throwable failure, Endpoint endpoint) {
    List<Throwable> causes =
        Stream.iterate(failure, Objects::nonNull, Throwable::getCause).toList();
    Throwable root = causes.get(causes.size() - 1);
    String reason = KeyText.printable(Transport.reason(root));
    if (root instanceof UnknownHostException) {
      return "Its host name is not found. Check the spelling, and the DNS of this machine.";
    }
    if (root instanceof TimeoutException || root instanceof SslHandshakeTimeoutException) {
      return "It does not answer. Check the address and any firewall."
          + (endpoint.usesTls() ? TRY_PLAIN : TRY_TLS);
    }
    if (root instanceof NotSslRecordException || root instanceof ClosedChannelException) {
      return "It broke off the TLS handshake." + TRY_PLAIN;
    }
    if (root instanceof CertificateException && reason.matches("No (subject alt|name match).*")) {
      return ("Its certificate is for another name (%s). Dial that name, or give it with"
              + " --upstream-server-name.")
          .formatted(reason);
    }
    if (causes.stream().anyMatch(CertificateException.class::isInstance)) {
      return "Its certificate is not trusted (%s). Name its authority with --upstream-ca."
          .formatted(reason);
    }
    if (causes.stream().anyMatch(SSLException.class::isInstance)) {
      return "The TLS handshake failed (%s).".formatted(reason) + certificateAdvice(endpoint);
    }
    return "Cannot connect (%s). Check the address, that Redis is running, and any firewall."
        .formatted(reason);
  }

  /** Quotes no more of an error than its code, since the command held the password. */
  static String forHello(Reply hello, Endpoint endpoint) {
    if (hello.isError("NOAUTH") && endpoint.login().equals(Credentials.NONE)) {
      return "It needs a login. Give your application's as redis://USER:PASSWORD@HOST:PORT, or as"
          + " redis://USER@HOST:PORT with --upstream-password-file. The proxy itself can do"
          + " without, as it uses its clients' logins.";
    }
    if (hello.isError("WRONGPASS") || hello.isError("ERR invalid")) {
      return ("It refuses the login of user %s: the password is wrong or has expired, or the user"
              + " is unknown or off. In a URL, write a %% as %%25.")
          .formatted(endpoint.shown(endpoint.login().effectiveUser()));
    }
    if (hello.isError("LOST ")) {
      // A refusal that comes ahead of the HELLO is lost with the connection.
      return "It closed the connection, or answered as no Redis does."
          + (endpoint.usesTls() ? certificateAdvice(endpoint) : TRY_TLS)
          + " It may also have reached maxclients, or be in protected mode.";
    }
    if (hello.isError("ERR max number")) {
      return "It has reached maxclients. Raise that, or close some connections.";
    }
    if (hello.isError("DENIED")) {
      return "It is in protected mode, and serves only its own machine. Give it a password.";
    }
    // Valkey asks for a login before it says that it has no such command.
    if (hello.isError("ERR unknown command") || hello.isError("NOAUTH")) {
      return "It has no HELLO, being older than Redis 6 or having it renamed. The proxy will"
          + " forward and report, and send no command of its own. No ACL helps.";
    }
    return hello.isError()
        ? "It answers %s to HELLO.".formatted(codeOf(hello))
        : "It answers HELLO as no Redis does. Check the address.";
  }

  private static String codeOf(Reply error) {
    return error.errorCode().matches("[A-Z]{1,20}") ? error.errorCode() : "an error";
  }

  private static String certificateAdvice(Endpoint endpoint) {
    return endpoint.dialer.showsCertificate()
        ? " It may not accept the certificate of --upstream-cert."
        : " If it wants a client certificate, set --upstream-cert and --upstream-key.";
  }
}
