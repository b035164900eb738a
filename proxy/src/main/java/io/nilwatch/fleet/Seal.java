package io.nilwatch.fleet;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.util.Objects;
import java.util.UUID;
import javax.crypto.AEADBadTagException;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;

/**
 * Seals messages with AES-256-GCM. On the wire: the sender's random id, its count of messages,
 * which is the nonce, and the ciphertext. The channel is authenticated too. Every version of the
 * protocol keeps this, so that members can at least recognise each other.
 */
final class Seal {
  static final int MAX_BYTES = 512 * 1024;
  private static final int HEADER_BYTES = 3 * Long.BYTES;
  private static final int NONCE_BYTES = 12;
  private static final int TAG_BYTES = 16;

  /** A message that is known to come from somebody who has the secret. */
  record Opened(UUID sender, long number, ByteBuffer content) {}

  private final FleetSecret secret;
  private final UUID self;
  private final SecretKeySpec ownKey;

  private final Cipher sealing = newCipher();
  private final Cipher opening = newCipher();

  /** Deriving one costs more than opening a message. Only keys that have worked are kept. */
  private final Cache<UUID, SecretKeySpec> keys =
      Caffeine.newBuilder().maximumSize(Members.MAX).executor(Runnable::run).build();

  private long sent;

  Seal(FleetSecret secret, UUID self) {
    this.secret = secret;
    this.self = self;
    ownKey = secret.keyOf(self);
  }

  private static Cipher newCipher() {
    try {
      return Cipher.getInstance("AES/GCM/NoPadding");
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("Every JVM has AES-GCM", e);
    }
  }

  byte[] seal(String channel, byte[] content) {
    ByteBuffer out = ByteBuffer.allocate(HEADER_BYTES + content.length + TAG_BYTES);
    out.putLong(self.getMostSignificantBits()).putLong(self.getLeastSignificantBits());
    out.putLong(++sent);
    try {
      start(sealing, Cipher.ENCRYPT_MODE, ownKey, sent, channel)
          .doFinal(ByteBuffer.wrap(content), out);
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
    return out.array();
  }

  /** Null for anything that was not sealed with this secret for this channel. */
  @Nullable Opened open(String channel, byte[] sealed) {
    if (sealed.length < HEADER_BYTES + TAG_BYTES || sealed.length > MAX_BYTES) {
      return null;
    }
    ByteBuffer in = ByteBuffer.wrap(sealed);
    UUID sender = new UUID(in.getLong(), in.getLong());
    long number = in.getLong();
    SecretKeySpec key =
        Objects.requireNonNullElseGet(keys.getIfPresent(sender), () -> secret.keyOf(sender));
    try {
      byte[] content =
          start(opening, Cipher.DECRYPT_MODE, key, number, channel)
              .doFinal(sealed, HEADER_BYTES, in.remaining());
      keys.asMap().putIfAbsent(sender, key);
      return new Opened(sender, number, ByteBuffer.wrap(content));
    } catch (AEADBadTagException forged) {
      return null;
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }

  private static Cipher start(
      Cipher cipher, int mode, SecretKeySpec key, long number, String channel)
      throws GeneralSecurityException {
    byte[] nonce = ByteBuffer.allocate(NONCE_BYTES).putLong(number).array();
    cipher.init(mode, key, new GCMParameterSpec(TAG_BYTES * Byte.SIZE, nonce));
    cipher.updateAAD(channel.getBytes(UTF_8));
    return cipher;
  }
}
