package io.nilwatch.app;

import static io.nilwatch.app.Sidecar.patiently;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonObject;
import com.google.gson.Strictness;
import io.nilwatch.kit.RawClient;
import io.nilwatch.kit.RedisServer;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class JsonLogTest {
  private static final Gson STRICT = new GsonBuilder().setStrictness(Strictness.STRICT).create();

  @Test
  void everyLineIsAnObjectAndAConflictCarriesItsRecord() throws IOException {
    try (RedisServer redis = RedisServer.start();
        Sidecar sidecar = new Sidecar(redis.address(), Map.of(), "--log-format", "JSON");
        RawClient client = sidecar.connect();
        RawClient rival = sidecar.connect()) {
      Sidecar.lose(client, rival, "a\"}\n{\"level\":\"ERROR", "hunter2");
      patiently().until(() -> sidecar.log.stream().anyMatch(line -> line.contains("nil EXEC")));

      assertThat(sidecar.log).allSatisfy(line -> assertThat(line).doesNotContain("\n", "hunter2"));
      List<JsonObject> lines =
          sidecar.log.stream().map(line -> STRICT.fromJson(line, JsonObject.class)).toList();
      assertThat(lines.get(0).keySet()).containsExactly("time", "level", "topic", "message");
      assertThat(Instant.parse(lines.get(0).get("time").getAsString())).isInThePast();
      JsonObject record = sidecar.awaitList("/api/conflicts", 1).get(0);
      assertThat(lines)
          .filteredOn(line -> line.get("topic").getAsString().equals("conflict"))
          .singleElement()
          .satisfies(line -> assertThat(line.get("level").getAsString()).isEqualTo("INFO"))
          .satisfies(line -> assertThat(line.get("conflict")).isEqualTo(record));
    }
  }
}
