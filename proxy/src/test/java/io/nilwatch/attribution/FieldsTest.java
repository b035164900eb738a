package io.nilwatch.attribution;

import static io.nilwatch.Rig.run;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import io.nilwatch.Rig;
import io.nilwatch.command.Requests;
import io.nilwatch.fleet.Pods;
import io.nilwatch.kit.RawClient;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Which fields a conflict names, and when it says to move one out. */
class FieldsTest {
  /** The key, the loser's reads, the writer's commands, the loser's transaction, and the record. */
  private static final String CASES =
      """
      p:1 | HGET K stock                 | HINCRBY K views 1 | HSET K stock 1 | [views] [stock] fix
      p:2 | HMGET K a b; HEXISTS K c; TTL K | HSET K x a y b | HDEL K a; EXPIRE K 99 | [x,y] [a,b,c] fix
      p:3 | HGET K stock                 | HSET K views 1 stock 2 | HSET K stock 1 | [views,stock] [stock]
      p:4 | HGET K stock | MULTI; HSET K views 1; HSET K stock 2; EXEC | HSET K stock 1 | [views,stock] [stock]
      p:5 | HGET K stock | MULTI; HSET K views 1; EXPIRE K 99; EXEC | HSET K stock 1 | [views,...] [stock]
      p:6 | HGET K stock; HGETALL K      | HINCRBY K views 1 | HSET K stock 1 | [views] [stock,...]
      p:7 | HGET K stock; EVAL return(1) 0 | HINCRBY K views 1 | HSET K stock 1 | [views] [stock,...]
      p:8 | HGET K stock                 | HINCRBY K views 1 | HSET K views 0 | [views] [stock]
      p:9 | HGET K stock                 | HINCRBY K views 1 | DEL K          | [views] [stock]
      q:1 | HGET other stock             | HINCRBY K views 1 | HSET K stock 1 | [views] null
      q:2 | SISMEMBER K hunter1          | SADD K hunter2    | SADD K hunter1 | null null
      q:3 | HMGET K a b c d e f g h i j k l views | HINCRBY K views 1 | HSET K a 1 | [views] [a,b,c,d,e,f,g,h,i,j,k,l,...]
      q:4 | HGET K stock                 | HSET K views 1 LONG 2 | HSET K stock 1 | [views,...] [stock]
      q:5 | HGET K stock                 | HSET K hunter@example.com 1 | HSET K stock 1 | [SECRET] [stock] fix
      q:6 | HGET K hunter@example.com    | HSET K hunter@example.com 1 | HSET K stock 1 | [SECRET] [SECRET]
      tokens | HGET K hunter1            | HSET K hunter2 1  | HDEL K hunter1 | [SECRET] [SECRET] fix
      """;

  @RegisterExtension final Pods pods = new Pods();

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void theFixComesOnlyIfAllFieldsWereSeenAndAreApart(boolean acrossPods) {
    Rig shop = pods.start("shop", "--release-after", "60s");
    RawClient client = shop.connect();
    RawClient writer = (acrossPods ? pods.start("stats") : shop).connect();

    for (String line : CASES.lines().toList()) {
      String[] parts = line.split(" +\\| ", -1);
      Rig.patiently()
          .pollInSameThread()
          .untilAsserted(
              () ->
                  assertThat(fieldsOf(lose(shop, client, writer, parts)))
                      .as(line)
                      .isEqualTo(parts[4]));
    }

    assertThat(shop.get("/api/conflicts") + shop.get("/api/summary") + shop.log)
        .doesNotContain("hunter");
    shop.awaitLogged("fields=\"views\"");
    shop.awaitLogged("fix: A write to \"views\" aborted a loop that read only \"stock\"");
  }

  @Test
  void aWindowThatWasReleasedMayHaveReadMore() {
    Rig shop = pods.servers.startReleasing();
    RawClient client = shop.connect();
    client.sendRaw(RawClient.encode("WATCH", "p") + RawClient.encode("HGET", "p", "stock"));
    client.read(2);
    shop.awaitCount("windows_released_total", 1);
    run(shop.connect(), "HINCRBY p views 1");

    assertThat(Rig.transaction(client, "HSET p stock 1")).isEqualTo(Rig.NIL);
    assertThat(fieldsOf(shop.lastConflict())).isEqualTo("[views] [stock,...]");
  }

  @Test
  void aFloodOfWritesForgetsOldFieldsAndNamesNoWrongOne() {
    WriteFields ring = new WriteFields();
    for (int i = 0; i < 10_000; i++) {
      ring.put(i, Requests.withFields("HSET", "k" + i, "f".repeat(150) + i, "v"));
    }

    assertThat(ring.get(0).fields().isEmpty()).isTrue();
    assertThat(ring.get(5000).fields().all()).isTrue();
    for (int i = 0; i < 10_000; i++) {
      WriteFields.Written written = ring.get(i);
      assertThat(written.key().latin1() + written.fields().packed().replaceFirst("^.f+", " "))
          .isIn("", "k" + i + " " + i);
    }
  }

  private static JsonObject lose(Rig shop, RawClient client, RawClient writer, String[] parts) {
    String key = parts[0];
    List<JsonObject> before = shop.list("/api/conflicts?limit=1");
    shop.direct("DEL " + key).close();
    run(client, "WATCH " + key);
    run(client, commands(parts[1], key));
    run(writer, commands(parts[2], key));
    assertThat(Rig.transaction(client, commands(parts[3], key))).isEqualTo(Rig.NIL);
    return Rig.patiently()
        .until(() -> shop.list("/api/conflicts?limit=1"), now -> !now.equals(before))
        .get(0);
  }

  private static String[] commands(String text, String key) {
    return text.replace(" K", " " + key).replace("LONG", "x".repeat(300)).split("; ", -1);
  }

  private static String fieldsOf(JsonObject record) {
    Object written =
        record.get("writer") instanceof JsonObject writer ? writer.get("fields") : "nobody";
    return (written
            + " "
            + record.get("fieldsRead")
            + (record.get("fix").isJsonNull() ? "" : " fix"))
        .replace("\"", "")
        .replaceAll("\\[redacted:fleet-\\w{12}]", "SECRET");
  }
}
