package io.nilwatch.lab.agents;

import io.nilwatch.kit.ChildProcess;
import io.nilwatch.kit.Programs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.List;
import javax.net.ServerSocketFactory;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;

/** A certificate for the loopback address, which the stand-in shows and the programs trust. */
final class Tls {
  private static final String PASSWORD = "only-for-tests";
  private static final Path STORE = Path.of(Programs.file("lab/agents/target/loopback.p12"));

  private Tls() {}

  static List<String> trustingFlags() {
    return List.of(
        "-Djavax.net.ssl.trustStore=" + store(), "-Djavax.net.ssl.trustStorePassword=" + PASSWORD);
  }

  /** The path of a PEM file. */
  static String certificate() {
    Path file = STORE.resolveSibling("loopback.pem");
    if (!Files.exists(file)) {
      keytool(store(), "-exportcert", "-rfc", "-file", file.toString());
    }
    return file.toString();
  }

  static ServerSocketFactory server() throws IOException, GeneralSecurityException {
    KeyManagerFactory keys = KeyManagerFactory.getInstance("PKIX");
    keys.init(
        KeyStore.getInstance(store().toFile(), PASSWORD.toCharArray()), PASSWORD.toCharArray());
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(keys.getKeyManagers(), null, null);
    return context.getServerSocketFactory();
  }

  private static Path store() {
    if (!Files.exists(STORE)) {
      String flags = "-genkeypair -keyalg EC -validity 3650 -dname CN=test -ext SAN=ip:127.0.0.1";
      keytool(STORE, flags.split(" "));
    }
    return STORE;
  }

  private static void keytool(Path store, String... flags) {
    String keytool = Path.of(System.getProperty("java.home"), "bin", "keytool").toString();
    List<String> command = new ArrayList<>(List.of(keytool, "-keystore", store.toString()));
    command.addAll(List.of("-storepass", PASSWORD));
    command.addAll(List.of(flags));
    ChildProcess.run(command);
  }
}
