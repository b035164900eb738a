package io.nilwatch.fleet;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.util.HexFormat;
import java.util.UUID;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/** What the sidecars of a fleet share, and all that follows from it by HMAC-SHA-256. */
public final class FleetSecret {
  public static final int MIN_LENGTH = 16;
  private static final String HMAC = "HmacSHA256";
  private static final int NAME_BYTES = 12;

  private final SecretKeySpec key;
  private final String channel;
  private final String turnChannel;

  public FleetSecret(String secret) {
    key = new SecretKeySpec(secret.getBytes(UTF_8), HMAC);
    channel = "nilwatch:{" + HexFormat.of().formatHex(derive("channel"), 0, NAME_BYTES) + "}";
    turnChannel = channel + ":turns";
  }

  /** Where every member listens. */
  String channel() {
    return channel;
  }

  /** In the slot of the others and under the same ACL pattern, but no member listens there. */
  public String trialChannel() {
    return channel + ":doctor";
  }

  /** Where one member listens. The hash tag keeps all of a fleet's channels on one node. */
  String channelOf(UUID member) {
    return channel + ":" + member;
  }

  /** Where the members that take turns listen. */
  String turnChannel() {
    return turnChannel;
  }

  /** Each process seals with a key of its own, so that it can count its nonces. */
  SecretKeySpec keyOf(UUID member) {
    return new SecretKeySpec(derive("member " + member), "AES");
  }

  long digestSeed() {
    return ByteBuffer.wrap(derive("key digests")).getLong();
  }

  public byte[] redactionSalt() {
    return derive("redaction");
  }

  private byte[] derive(String purpose) {
    try {
      Mac mac = Mac.getInstance(HMAC);
      mac.init(key);
      return mac.doFinal(purpose.getBytes(UTF_8));
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("Every JVM has " + HMAC, e);
    }
  }

  @Override
  public String toString() {
    return "FleetSecret";
  }
}
