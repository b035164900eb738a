package io.nilwatch.app;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonObject;
import com.google.gson.Strictness;
import io.nilwatch.Rig;
import io.nilwatch.kit.RawClient;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class JsonLogTest {
  private static final Gson STRICT = new GsonBuilder().setStrictness(Strictness.STRICT).create();

  @RegisterExtension final Rig rig = new Rig();

  @Test
  void everyLineIsAnObjectAndAConflictCarriesItsRecord() {
    rig.start("--log-format", "JSON");
    RawClient client = rig.connect();
    RawClient rival = rig.connect();
    Rig.lose(client, rival, "a\"}\n{\"level\":\"ERROR", "hunter2");
    rig.awaitLogged("nil EXEC");

    assertThat(rig.log).allSatisfy(line -> assertThat(line).doesNotContain("\n", "hunter2"));
    List<JsonObject> lines =
        rig.log.stream().map(line -> STRICT.fromJson(line, JsonObject.class)).toList();
    assertThat(lines.get(0).keySet()).containsExactly("time", "level", "topic", "message");
    assertThat(Instant.parse(lines.get(0).get("time").getAsString())).isInThePast();
    JsonObject record = rig.awaitList("/api/conflicts", 1).get(0);
    assertThat(lines)
        .filteredOn(line -> line.get("topic").getAsString().equals("conflict"))
        .singleElement()
        .satisfies(line -> assertThat(line.get("level").getAsString()).isEqualTo("INFO"))
        .satisfies(line -> assertThat(line.get("conflict")).isEqualTo(record));
  }
}
