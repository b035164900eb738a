package io.nilwatch.transport;

import io.nilwatch.kit.ChildProcess;
import io.nilwatch.kit.Programs;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

/** A private authority and one certificate for {@code localhost} that it signed. */
public record Certificates(String authority, String certificate, String key) {
  public static Certificates create(Path directory, String name) throws IOException {
    String base = directory.resolve(name).toString();
    Certificates made = new Certificates(base + "-ca.pem", base + ".pem", base + ".key");
    request("-subj", "/CN=" + name, "-keyout", base + "-ca.key", "-out", made.authority);
    request(
        "-subj",
        "/CN=leaf",
        "-addext",
        "subjectAltName=DNS:localhost,DNS:redis.test",
        "-addext",
        "basicConstraints=CA:FALSE",
        "-CA",
        made.authority,
        "-CAkey",
        base + "-ca.key",
        "-keyout",
        made.key,
        "-out",
        made.certificate);
    // A server in a container runs as another user.
    Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwxr-xr-x"));
    Files.setPosixFilePermissions(Path.of(made.key), PosixFilePermissions.fromString("rw-r--r--"));
    return made;
  }

  private static void request(String... options) {
    List<String> command = new ArrayList<>(List.of(Programs.fetch("openssl")));
    command.addAll(
        List.of("req -x509 -days 2 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256".split(" ")));
    command.addAll(List.of(options));
    ChildProcess.run(command);
  }

  /** The flags of a Redis that serves TLS on this port too. */
  public String[] forRedis(int port) {
    return new String[] {
      "--tls-port",
      "" + port,
      "--tls-auth-clients",
      "no",
      "--tls-cert-file",
      certificate,
      "--tls-key-file",
      key
    };
  }

  /** The flags of a proxy with TLS on both sides, before such a Redis. */
  public String[] forProxy(int port, String... more) {
    return Stream.concat(
            Stream.of(
                "--upstream=rediss://localhost:" + port,
                "--upstream-ca=" + authority,
                "--listen-cert=" + certificate,
                "--listen-key=" + key),
            Stream.of(more))
        .toArray(String[]::new);
  }

  public SSLContext trustingClient() throws IOException, GeneralSecurityException {
    KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
    store.load(null, null);
    try (InputStream in = Files.newInputStream(Path.of(authority))) {
      store.setCertificateEntry(
          "ca", CertificateFactory.getInstance("X.509").generateCertificate(in));
    }
    TrustManagerFactory trust =
        TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
    trust.init(store);
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(null, trust.getTrustManagers(), null);
    return context;
  }
}
