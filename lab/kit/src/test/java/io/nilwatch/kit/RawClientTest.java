package io.nilwatch.kit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.UncheckedIOException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RawClientTest {
  @AutoClose private static final RedisServer REDIS = RedisServer.start();
  @AutoClose private final RawClient client = REDIS.connect();

  @ParameterizedTest
  @ValueSource(strings = {"2", "3"})
  void endsEachKindOfFrameWhereTheServerDoes(String protocol) {
    client.call("HELLO", protocol);
    for (String type : "string integer double bignum null array set map attrib true".split(" ")) {
      assertThat(client.call("DEBUG", "PROTOCOL", type)).doesNotStartWith("-");
      assertThat(client.call("PING")).as(type).isEqualTo("+PONG\r\n");
    }
    assertThat(client.text("DEBUG", "PROTOCOL", "verbatim"))
        .isEqualTo("This is a verbatim\nstring");
  }

  @Test
  void keepsEveryByte() {
    String value = "\0\r\n\u00ff";
    client.sendRaw(RawClient.encode("ECHO", value) + "GET absent\r\nQUIT\r\n");
    assertThat(client.read(2)).containsExactly("$4\r\n" + value + "\r\n", "$-1\r\n");
    assertThat(client.readToEnd()).isEqualTo("+OK\r\n");
    assertThatThrownBy(client::read).isInstanceOf(UncheckedIOException.class);
  }

  @Test
  void textRefusesNilAndErrors() {
    assertThat(client.text("ECHO", "")).isEmpty();
    assertThatThrownBy(() -> client.text("GET", "absent")).hasMessageContaining("$-1");
    assertThatThrownBy(() -> client.text("NOPE")).hasMessageContaining("-ERR");
  }
}
