package io.nilwatch.doctor;

import io.nilwatch.event.OperatorLog;
import io.nilwatch.redaction.KeyText;
import io.nilwatch.resp.Reply;
import io.nilwatch.session.Credentials;
import io.nilwatch.session.ServerInfo;
import io.nilwatch.transport.Dialer;
import io.nilwatch.transport.Loop;
import io.nilwatch.transport.Network;
import io.nilwatch.upstream.ErrorReply;
import io.nilwatch.upstream.Logins;
import io.nilwatch.upstream.OwnConnection;
import io.nilwatch.upstream.Purpose;
import java.net.SocketAddress;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import java.util.regex.Pattern;

/** One server's address, and the thread that talks to it. Closing it closes every connection. */
final class Endpoint implements OperatorLog, AutoCloseable {
  final Loop loop = new Loop("nilwatch-doctor", this::onBug);
  final Network network;
  final Dialer dialer;
  private final Logins logins;
  private final CompletableFuture<Throwable> bug = new CompletableFuture<>();
  private final Duration patience;

  Endpoint(SocketAddress address, Network network, Duration patience) {
    this.network = network;
    this.patience = patience;
    dialer = new Dialer(address, network, loop, this);
    logins = new Logins(dialer, loop, this);
  }

  Credentials login() {
    return network.credentials();
  }

  boolean usesTls() {
    return network.upstreamTls() != null;
  }

  /** Whether the server may take the certificate for a login. */
  boolean logsInByCertificate() {
    return login().equals(Credentials.NONE) && dialer.showsCertificate();
  }

  Connection connect() {
    OwnConnection own = await(() -> OwnConnection.open(dialer));
    Reply hello = logIn(own, login());
    // A Sentinel often has no users, where its masters have.
    boolean isOpenSentinel =
        hello.isError("WRONGPASS") && ServerInfo.fromHello(logIn(own, Credentials.NONE)).sentinel();
    if (!isOpenSentinel && !ServerInfo.fromHello(hello).isKnown()) {
      throw new CannotCheck(LoginAdvice.forHello(hello, this));
    }
    return new Connection(this, own);
  }

  private Reply logIn(OwnConnection own, Credentials login) {
    return await(() -> logins.logIn(own, Purpose.DOCTOR, logins.userOf(login)));
  }

  /** Runs the work on the loop, and waits for it no longer than the patience lasts. */
  <T> T await(Supplier<CompletableFuture<T>> work) {
    try {
      T result = loop.call(work).orTimeout(patience.toMillis(), TimeUnit.MILLISECONDS).join();
      if (bug.isDone()) {
        throw new IllegalStateException(bug.join());
      }
      return result;
    } catch (CompletionException failure) {
      Reply error = ErrorReply.in(failure);
      throw new CannotCheck(
          error.isError()
              ? "It answers %s. Try again when that is over.".formatted(shown(error.errorCode()))
              : LoginAdvice.forFailure(failure, this));
    }
  }

  /** A server's words, with no password and nothing that a terminal would obey. */
  String shown(String latin1) {
    // Redis quotes an unknown command's arguments, and may cut a password among them short.
    String text = latin1.replaceFirst("(?s),? with args beginning.*", "");
    if (!login().password().isEmpty()) {
      // Stars inside an ordinary word would spell a short password out.
      text = text.replaceAll("(?<![a-z])" + Pattern.quote(login().password()) + "(?![a-z])", "***");
    }
    return KeyText.printable(
        new String(text.getBytes(StandardCharsets.ISO_8859_1), StandardCharsets.UTF_8));
  }

  /** The proxy's advice, which the diagnosis gives in more detail. */
  @Override
  public void onInfo(String message) {}

  @Override
  public void onWarning(String message) {}

  @Override
  public void onBug(Throwable cause) {
    bug.complete(cause);
  }

  @Override
  public void close() {
    loop.close();
  }
}
