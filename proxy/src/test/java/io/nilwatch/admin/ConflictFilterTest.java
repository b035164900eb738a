package io.nilwatch.admin;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.nilwatch.command.Glob;
import io.nilwatch.command.Key;
import io.nilwatch.redaction.KeyText;
import io.nilwatch.telemetry.ConflictRecord;
import io.nilwatch.telemetry.Events;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConflictFilterTest {
  private final KeyText keyText = new KeyText(List.of(), List.of());

  @ParameterizedTest
  @CsvSource({
    "key=cart:42, key=cart:4",
    "key=*t:4?, key=*T:4?",
    "pattern=c*, pattern=cart",
    "counted=true&pattern=cart:*, counted=true&pattern=c*",
    "counted=true&key=cart:42, counted=true&key=cart:4[2]",
    "counted=true&writer=worker, counted=true&writer=worker-1",
    "writerService=worker, writerService=(unknown)",
    "reply=nil, reply=refused",
    "client=check*, client=worker",
    "client=127.0.0.1, client=127.0.0.1:1",
    "writer=rq@*, writer=checkout",
    "writer=worker, writer=shop",
    "writer=worker-1, writer=worker-2",
    "writer=127.0.0.1:1, writer=127.0.0.1:5001",
    "service=shop, service=worker",
    "cause=peer_write, cause=expired",
    "database=0, database=1",
    "id=id, id=other",
    "since=2030-01-01T00:00:00Z, since=2030-01-01T00:00:00.001Z",
    "until=2030-01-01T00:00:00Z, until=2029-12-31T23:59:59.999Z",
    "key=cart:*&database=0, key=cart:*&database=1"
  })
  void eachFilterTakesAndLeaves(String takes, String leaves) {
    ConflictRecord record = Events.peerConflict("cart:42", "worker", "worker-1");
    assertThat(new ConflictFilter(Query.of("?" + takes), keyText)).accepts(record);
    assertThat(new ConflictFilter(Query.of("?" + leaves), keyText)).rejects(record);
  }

  @Test
  void aSecretIsFoundByItsWholeNameAndByNoPartOfIt() {
    for (String search : List.of("session:hunter2", "session:*", "session:[redacted:*")) {
      assertThat(finds(search, "session:hunter2")).as(search).isTrue();
    }
    for (String search : List.of("session:h*", "session:hunter?", "*hunter2", "session:hunter")) {
      assertThat(finds(search, "session:hunter2")).as(search).isFalse();
    }
  }

  @Test
  void anyKeyIsFoundByItsRealNameAndAsItIsShown() {
    for (String key : List.of("token:a[b*", "a\\b", "a\0\n", "[x]", "é:1", "\1".repeat(300))) {
      assertThat(finds(key, key)).as(key).isTrue();
      assertThat(finds(keyText.show(Key.utf8(key)), key)).as(key).isTrue();
    }
  }

  @Test
  void aGlobMatchesWhatItsRegularExpressionDoes() {
    Random random = new Random(1);
    List<String> elements = List.of("a", "b", "é", "*", "*", "?", "[ab]", "[^a]", "[a-c]", "\\*");
    int matched = 0;
    for (int i = 0; i < 3000; i++) {
      String start = "x".repeat(60 * random.nextInt(2));
      String glob = start + pick(random, elements);
      String text = start + pick(random, List.of("a", "b", "é", "*"));
      String regex = Key.utf8(glob).latin1().replace("?", ".").replaceAll("(?<!\\\\)\\*", ".*");
      boolean expected = Key.utf8(text).latin1().matches(regex);
      assertThat(new Glob(glob).matches(Key.utf8(text)))
          .as("%s on %s", glob, text)
          .isEqualTo(expected);
      matched += expected ? 1 : 0;
    }
    assertThat(matched).isGreaterThan(100);
  }

  @Test
  void aGlobHasALengthLimitAndAnyShorterOneWorks() {
    assertThatThrownBy(() -> finds("*".repeat(1025), "a")).hasMessageContaining("1024 bytes");
    assertThat(finds("*a".repeat(512), "a".repeat(200))).isFalse();
    assertThat(finds("[" + "a".repeat(1023), "a")).isTrue();
  }

  private static String pick(Random random, List<String> from) {
    return random
        .ints(random.nextInt(7), 0, from.size())
        .mapToObj(from::get)
        .reduce("", String::concat);
  }

  private boolean finds(String search, String key) {
    Query query = Query.of("").with("key", search);
    ConflictRecord record = Events.peerConflict(keyText.show(Key.utf8(key)), "worker", "worker-1");
    return new ConflictFilter(query, keyText).test(record);
  }
}
