package io.nilwatch.command;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class KeyPatternTest {
  @ParameterizedTest
  @CsvSource({
    "cart:{42}:items, cart:{*}:items",
    "user:1001, user:*",
    "job:9f1c2d3e-aaaa-4bbb-8ccc-0123456789ab:lock, job:*:lock",
    "mail:ann@example.com, mail:*",
    "api/v2/quota/17, api/v2/quota/*",
    "rate_limit.global, rate_limit.global",
    "order17, order*",
    "daily_report-2026-01-01, daily_report-*",
    "lock:abcdefab-1234-4bbb-8ccc-0123456789ab, lock:*",
    "12345, *",
    "зарегистрированный:42:корзина, зарегистрированный:*:*",
    "订单:7, 订单:*",
    "user:José, user:*",
    "José, *"
  })
  void foldsIdsIntoAGlobThatMatchesTheKey(String key, String pattern) {
    assertThat(KeyPattern.of(Key.utf8(key))).isEqualTo(Key.utf8(pattern));
    assertThat(new Glob(pattern).matches(Key.utf8(key))).isTrue();
  }

  @Test
  void aLongKeyHasAShortPattern() {
    assertThat(KeyPattern.of(Key.utf8("a:".repeat(4000))).latin1())
        .hasSizeLessThan(130)
        .endsWith("*");
    assertThat(KeyPattern.of(new Key("\u0080".repeat(4000) + ":a")).latin1()).isEqualTo("*:a");
  }
}
