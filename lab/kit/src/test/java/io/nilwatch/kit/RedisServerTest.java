package io.nilwatch.kit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;

class RedisServerTest {
  @Test
  void reportsTheVersionThatTheServerDoes() {
    try (RedisServer redis = RedisServer.start();
        RawClient client = redis.connect()) {
      String field = redis.isValkey() ? "valkey_version:" : "redis_version:";
      assertThat(client.text("INFO", "server")).contains(field + redis.version() + "\r\n");
      assertThat(redis.isAtLeast(5, 9)).isTrue();
      assertThat(redis.isAtLeast(99, 0)).isFalse();
    }
  }

  @Test
  void restartsEmptyOnTheSamePort() {
    int port;
    try (RedisServer redis = RedisServer.start();
        RawClient client = redis.connect()) {
      port = redis.port();
      client.text("SET", "k", "v");
    }
    try (RedisServer redis = RedisServer.startOn(port);
        RawClient client = redis.connect()) {
      assertThat(client.text("DBSIZE")).isEqualTo("0");
    }
  }

  @Test
  void doesNotTakeAnotherServerForItsOwn() {
    try (RedisServer first = RedisServer.start()) {
      assertThatThrownBy(() -> RedisServer.startOn(first.port()))
          .isInstanceOf(StartFailure.class)
          .hasMessageContaining("in use");
    }
  }

  @Test
  void showsWhyTheServerRefusedItsArguments() {
    assertThatThrownBy(() -> RedisServer.start("--no-such-option", "1"))
        .hasMessageContaining("no-such-option");
  }

  @Test
  void clusterNodeServesEverySlot() {
    try (RedisServer node = RedisServer.startClusterNode("--requirepass", "pw");
        RawClient client = node.connect()) {
      client.text("AUTH", "pw");
      assertThat(client.call("SET", "a", "1")).isEqualTo("+OK\r\n");
      assertThat(client.call("WATCH", "a", "b")).startsWith("-CROSSSLOT");
    }
  }
}
