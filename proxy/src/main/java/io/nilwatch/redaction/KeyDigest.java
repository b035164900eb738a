package io.nilwatch.redaction;

import io.nilwatch.command.Key;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Tells apart keys that are not shown in full. Anyone can test guesses against a plain digest, and
 * even a short one narrows down a six-digit code, so a secret that could be guessed gets a salt.
 */
final class KeyDigest {
  private static final int SHOWN_BYTES = 6;
  private static final int SALT_BYTES = 32;
  private static final byte[] NO_SALT = {};

  /** A signed JWT or an issuer's token cannot be guessed, whatever stands beside it. */
  private static final Pattern ISSUED_TOKEN =
      Pattern.compile(
          "(?<![\\w-])(?:eyJ[\\w-]++\\.[\\w-]++\\.|" + SecretShapes.ISSUERS + ")[\\w-]{24}");

  /**
   * A random UUID or session id after nothing but words. Beside a code it could be a user's known
   * id, and hex could be the digest of something short.
   */
  private static final Pattern RANDOM_ID =
      Pattern.compile(
          "(?i)[a-z:_-]{0,64}:(?:\\p{XDigit}{8}-\\p{XDigit}{4}-4\\p{XDigit}{3}-[89ab]\\p{XDigit}{3}"
              + "-\\p{XDigit}{12}|(?<=sess:|session:|sid:)(?!\\p{XDigit}++$)"
              + "(?=[a-z0-9]{16})(?=[\\w-]{0,24}\\d[a-z])[\\w-]{24,128})");

  private final byte[] salt;
  private final String scope;

  /** The salt of a fleet, or null for one of this process alone. */
  KeyDigest(byte @Nullable [] shared) {
    salt = shared == null ? new byte[SALT_BYTES] : shared.clone();
    if (shared == null) {
      new SecureRandom().nextBytes(salt);
    }
    scope = shared == null ? "local-" : "fleet-";
  }

  /** The same on every proxy. */
  static String plain(Key key) {
    return digest(NO_SALT, key);
  }

  /** The same on every proxy only if the key cannot be guessed. */
  String ofSecret(Key key) {
    boolean random =
        RANDOM_ID.matcher(key.latin1()).matches() || ISSUED_TOKEN.matcher(key.latin1()).find();
    return random ? plain(key) : scope + digest(salt, key);
  }

  private static String digest(byte[] salt, Key key) {
    try {
      MessageDigest sha256 = MessageDigest.getInstance("SHA-256");
      sha256.update(salt);
      return HexFormat.of().formatHex(sha256.digest(key.bytes()), 0, SHOWN_BYTES);
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("Every JVM has SHA-256", e);
    }
  }
}
