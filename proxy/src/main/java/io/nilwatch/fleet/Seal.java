package io.nilwatch.fleet;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.util.UUID;
import javax.crypto.AEADBadTagException;
import javax.crypto.Cipher;
import javax.crypto.spec.GCMParameterSpec;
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

  private final Cipher sealing = newCipher();
  private final Cipher opening = newCipher();
  private long sent;

  Seal(FleetSecret secret, UUID self) {
    this.secret = secret;
    this.self = self;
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
      start(sealing, Cipher.ENCRYPT_MODE, self, sent, channel)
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
    try {
      byte[] content =
          start(opening, Cipher.DECRYPT_MODE, sender, number, channel)
              .doFinal(sealed, HEADER_BYTES, in.remaining());
      return new Opened(sender, number, ByteBuffer.wrap(content));
    } catch (AEADBadTagException forged) {
      return null;
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }

  private Cipher start(Cipher cipher, int mode, UUID sender, long number, String channel)
      throws GeneralSecurityException {
    byte[] nonce = ByteBuffer.allocate(NONCE_BYTES).putLong(number).array();
    cipher.init(mode, secret.keyOf(sender), new GCMParameterSpec(TAG_BYTES * Byte.SIZE, nonce));
    cipher.updateAAD(channel.getBytes(UTF_8));
    return cipher;
  }
}
