package io.nilwatch.command;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class KeyTextTest {
  private final KeyText text = new KeyText(List.of(), List.of());

  @Test
  void printableKeysStayAsTheyAre() {
    for (String name : List.of("cart:{42}:items", "größe:日本 🛒", "")) {
      assertThat(text.show(Key.utf8(name))).isEqualTo(name);
    }
    assertThat(text.pattern(Key.utf8("cart:{42}:items"))).isEqualTo("cart:{*}:items");
  }

  @Test
  void escapesWhatCouldForgeOrHideOutput() {
    assertThat(text.show(Key.utf8("a\r\n\033[2J"))).isEqualTo("a\\x0d\\x0a\\x1b[2J");
    assertThat(text.show(Key.utf8(Character.toString(0x202e)))).isEqualTo("\\xe2\\x80\\xae");
    assertThat(text.show(Key.utf8(Character.toString(0x2028)))).isEqualTo("\\xe2\\x80\\xa8");
    assertThat(text.show(Key.of(new byte[] {-1, 'a', (byte) 0xc3}))).isEqualTo("\\xffa\\xc3");
    assertThat(text.show(Key.utf8("\\x0a"))).isEqualTo("\\\\x0a");
    assertThat(KeyText.printable("app\n1")).isEqualTo("app\\x0a1");
  }

  @Test
  void noTwoShortKeysLookAlike() {
    Set<String> seen = new HashSet<>();
    for (int i = 0; i < 1 << 16; i++) {
      seen.add(text.show(Key.of(new byte[] {(byte) (i >> 8), (byte) i})));
    }
    assertThat(seen).hasSize(1 << 16);
  }

  @Test
  void longKeysAreCutAndStillDiffer() {
    String first = text.show(Key.utf8("k".repeat(100_000) + "1"));
    assertThat(first).hasSizeLessThan(240).startsWith("kkkk").contains("100001 bytes");
    assertThat(first).isNotEqualTo(text.show(Key.utf8("k".repeat(100_000) + "2")));
  }

  @ParameterizedTest
  @CsvSource({
    "session:9f8e7d6c, session:",
    "session:onlyletters, session:",
    "spring:session:sessions:9f8e, spring:session:",
    "PHPREDIS_SESSION:abc, PHPREDIS_SESSION:",
    "oauth:refresh_token:abc, oauth:refresh_token:",
    "tokenqwertyuiop, token",
    "qwertyuiopasdf:token, *token",
    "qwertytoken, *token",
    "abcd-efgh-ijkl-mnop:password, *password",
    "user:qwertyuiopasdf:ApiKey:abc, user:*ApiKey:",
    "{qwerty}:api_key, *api_key"
  })
  void secretKeysShowOnlyAHarmlessPrefix(String name, String prefix) {
    Key key = Key.utf8(name);
    assertThat(text.show(key)).matches("\\Q" + prefix + "\\E\\[redacted:[0-9a-f]{12}]");
    assertThat(text.pattern(key)).isEqualTo(prefix + "*");
    assertThat(new Glob(text.pattern(key)).matches(key)).isTrue();
  }

  @Test
  void theHashIsTheStartOfTheKeysSha256() {
    assertThat(text.show(Key.utf8("secret"))).isEqualTo("secret[redacted:2bb80d537b1d]");
  }

  @Test
  void aTellingWordPastTheCutStillCounts() {
    assertThat(text.show(Key.utf8("x".repeat(500) + ":token"))).doesNotContain("xx");
  }

  @Test
  void redactAddsPatternsAndRevealExemptsThem() {
    KeyText custom =
        new KeyText(
            List.of(new Glob("invite:*"), new Glob("*:private")),
            List.of(new Glob("invite:count"), new Glob("tokens:left:*")));
    assertThat(custom.show(Key.utf8("invite:abc:x"))).startsWith("invite:[redacted:");
    assertThat(custom.pattern(Key.utf8("invite:abc:x"))).isEqualTo("invite:*");
    assertThat(custom.show(Key.utf8("abc:private"))).startsWith("[redacted:");
    assertThat(custom.show(Key.utf8("invite:count"))).isEqualTo("invite:count");
    assertThat(custom.show(Key.utf8("tokens:left:7"))).isEqualTo("tokens:left:7");
  }
}
