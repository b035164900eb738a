package io.nilwatch.transport;

import io.netty.buffer.ByteBufAllocator;
import io.netty.handler.ssl.ClientAuth;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslHandler;
import io.nilwatch.event.OperatorLog;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** One side's TLS set-up, from PEM files that may be replaced while the proxy runs. */
public final class Tls {
  /**
   * The files.
   *
   * @param authority who may sign the peer's certificate; null for the JVM's own list, or, on the
   *     listener, for not asking clients for one
   */
  public record PemFiles(
      @Nullable Path certificate, @Nullable Path key, @Nullable Path authority) {}

  private record Contents(String certificate, String key, String authority) {
    @Override
    public String toString() {
      return "Contents";
    }
  }

  private final PemFiles files;
  private final boolean listener;
  private final @Nullable String serverName;
  private volatile SslContext context;
  private Contents lastSeen;
  private Contents lastTried;

  private Tls(PemFiles files, boolean listener, @Nullable String serverName) throws IOException {
    this.files = files;
    this.listener = listener;
    this.serverName = serverName;
    lastSeen = read(files);
    lastTried = lastSeen;
    context = build(lastSeen, listener);
  }

  public static Tls forListener(PemFiles files) throws IOException {
    return new Tls(files, true, null);
  }

  /**
   * Always verifies the server's certificate and name.
   *
   * @param serverName the name to send and verify, in place of the host that is dialed
   */
  public static Tls forUpstream(PemFiles files, @Nullable String serverName) throws IOException {
    return new Tls(files, false, serverName);
  }

  private static Contents read(PemFiles files) throws IOException {
    return new Contents(read(files.certificate), read(files.key), read(files.authority));
  }

  private static String read(@Nullable Path file) throws IOException {
    String text = file == null ? "" : Files.readString(file, StandardCharsets.ISO_8859_1);
    if (file != null && text.isBlank()) {
      throw new IOException(file + " is empty");
    }
    return text;
  }

  private static SslContext build(Contents pem, boolean listener) throws IOException {
    try {
      SslContextBuilder builder =
          listener
              ? SslContextBuilder.forServer(stream(pem.certificate), stream(pem.key))
              : SslContextBuilder.forClient().endpointIdentificationAlgorithm("HTTPS");
      if (!listener && !pem.certificate.isEmpty()) {
        builder.keyManager(stream(pem.certificate), stream(pem.key));
      }
      if (!pem.authority.isEmpty()) {
        builder.trustManager(stream(pem.authority));
        builder.clientAuth(listener ? ClientAuth.REQUIRE : ClientAuth.NONE);
      }
      return builder.build();
    } catch (IllegalArgumentException e) {
      throw new IOException(
          "expected PEM certificates and an unencrypted PKCS#8 key"
              + " ('openssl pkcs8 -topk8 -nocrypt' converts one)",
          e);
    }
  }

  private static InputStream stream(String pem) {
    return new ByteArrayInputStream(pem.getBytes(StandardCharsets.ISO_8859_1));
  }

  /**
   * Reads the files again, so not for the event loop. A change counts once it has been seen twice,
   * because a certificate and its key are not replaced at the same instant.
   */
  public void refresh(OperatorLog log) {
    String side = listener ? "the listener" : "Redis";
    Contents now;
    try {
      now = read(files);
    } catch (IOException beingReplaced) {
      return;
    }
    boolean settled = now.equals(lastSeen);
    lastSeen = now;
    if (settled && !now.equals(lastTried)) {
      lastTried = now;
      try {
        context = build(now, listener);
        log.onInfo("Loaded new TLS files for " + side + ".");
      } catch (IOException e) {
        log.onWarning("Keeping the old TLS files for " + side + ": " + e.getMessage());
      }
    }
  }

  boolean hasCertificate() {
    return files.certificate != null;
  }

  SslHandler accept(ByteBufAllocator allocator, Executor handshakes) {
    return new TlsHandler(context.newEngine(allocator), handshakes);
  }

  SslHandler connect(ByteBufAllocator allocator, String host, int port, Executor handshakes) {
    String name = serverName == null ? host : serverName;
    return new TlsHandler(context.newEngine(allocator, name, port), handshakes);
  }
}
