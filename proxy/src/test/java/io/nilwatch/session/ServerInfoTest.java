package io.nilwatch.session;

import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.resp.Reply;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ServerInfoTest {
  /** With no command listed, the server refuses {@code COMMAND}. */
  @ParameterizedTest
  @CsvSource({
    "redis, 7.0.15, , ''",
    "redis, 8.2.10, , ''",
    "redis, 8.4.0, , DELEX SET_IFEQ",
    "redis, 8.10.1, , DELEX SET_IFEQ",
    "redis, 10.0.0, , DELEX SET_IFEQ",
    "valkey, 8.0.4, , ''",
    "valkey, 8.1.0, , SET_IFEQ",
    "valkey, 9.0.0, , DELIFEQ SET_IFEQ",
    "other, 9.0.0, , ''",
    "redis, 8.4.0, get, SET_IFEQ",
    "redis, 7.2.4, delifeq, DELIFEQ SET_IFEQ",
    "redis, 7.4.0, DELEX, DELEX"
  })
  void theCommandTableOutranksTheVersion(
      String product, String version, String listed, String features) {
    Reply table =
        listed == null
            ? new Reply('-', "NOPERM", List.of())
            : new Reply('*', "", List.of(new Reply('*', "", List.of(Reply.bulk(listed)))));
    ServerInfo info = new ServerInfo(product, version, "standalone").withCommands(table);
    assertThat(info.features().stream().map(Enum::name).sorted().collect(Collectors.joining(" ")))
        .isEqualTo(features);
  }
}
