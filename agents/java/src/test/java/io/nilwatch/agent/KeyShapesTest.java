package io.nilwatch.agent;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class KeyShapesTest {
  @ParameterizedTest
  @CsvSource({
    "cart:42, cart:ann, true",
    "user:1:cart, user:2f:cart, true",
    "app:cart:1, app:page:1, false",
    "counter, total, false"
  })
  void keysAreAlike(String one, String other, boolean alike) {
    assertThat(KeyShapes.of(one) == KeyShapes.of(other)).isEqualTo(alike);
  }

  @Test
  void aBufferIsReadWithoutBeingUsedUp() {
    ByteBuffer key = ByteBuffer.wrap("--cart:1".getBytes(UTF_8)).position(2);

    assertThat(KeyShapes.of(key)).isEqualTo(KeyShapes.of("cart:2"));
    assertThat(key.position()).isEqualTo(2);
  }
}
