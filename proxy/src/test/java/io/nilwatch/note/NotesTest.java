package io.nilwatch.note;

import static io.nilwatch.command.Requests.bytes;
import static io.nilwatch.kit.RawClient.encode;
import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.engine.MemoryConnection;
import io.nilwatch.engine.MemoryProxy;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class NotesTest {
  private static final String WATCH = encode("WATCH", "k");
  private static final String GET = encode("GET", "k");

  @RegisterExtension final MemoryProxy proxy = new MemoryProxy();

  private void feed(MemoryConnection client, String input, int piece) {
    for (int at = 0; at < input.length(); at += piece) {
      String part = input.substring(at, Math.min(input.length(), at + piece));
      client.engine.onClientBytes(bytes(part), proxy.now());
    }
  }

  private Note noteOfWatch(String notes) {
    MemoryConnection client = proxy.connect().withAgent();
    feed(client, notes + WATCH, 4096);
    proxy.serve();
    assertThat(client.toClient.take()).endsWith("+OK\r\n");
    return client.session().watches().live().watches().get(0).note();
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 7, 100_000})
  void theServerSeesNeitherProbeNorNote(int piece) {
    MemoryConnection client = proxy.connect();
    String note = Notes.encode("c1 l2 t3 add:42");
    String big = encode("SET", "k", "v".repeat(20_000));
    String multi = encode("MULTI");
    feed(client, Opening.PROBE + GET + note + WATCH + note + multi + note + note + big, piece);
    assertThat(client.toClient.take()).isEqualTo("+NILWATCH 1\r\n");
    assertThat(client.toServer.take()).isEqualTo(GET + WATCH + multi + big);
  }

  @Test
  void withoutTheProbeBothAreTheClientsOwn() {
    MemoryConnection client = proxy.connect();
    String input = encode("PING") + Opening.PROBE + Notes.encode("c1") + GET;
    feed(client, input, 3);
    assertThat(client.toServer.take()).isEqualTo(input);
    assertThat(client.toClient.take()).isEmpty();
    assertThat(client.session().profile().client().agent()).isFalse();
  }

  @Test
  void aServerThatSpeaksFirstAnswersTheProbe() {
    MemoryConnection client = proxy.connect();
    client.receive("-ERR max number of clients reached\r\n");
    feed(client, Opening.PROBE + GET, 100);
    assertThat(client.toClient.take()).isEqualTo("-ERR max number of clients reached\r\n");
  }

  @Test
  void notesAreStillRemovedWhereTheProxyOnlyForwards() {
    MemoryConnection client = proxy.connect().withAgent();
    client.exchange("MONITOR", "+OK");
    assertThat(client.session().isUnobserved()).isTrue();
    client.toServer.take();
    feed(client, Notes.encode("c1") + GET, 5);
    assertThat(client.toServer.take()).isEqualTo(GET);
  }

  @Test
  void aNoteDescribesOnlyTheNextCommand() {
    Note note = noteOfWatch(Notes.encode("l1") + Notes.encode("c1 l2 t3 read:7<add:42"));
    assertThat(note.site()).hasToString("Shop.java:7 shop.Shop.read\nShop.java:42 shop.Shop.add");
    assertThat(note.trace()).isEqualTo(Notes.trace(3));
    assertThat(note.caller()).isEqualTo("c1");
    assertThat(note.lease()).isEqualTo(2);
    assertThat(noteOfWatch(Notes.encode("c1 l2") + GET)).isEqualTo(Note.NONE);
  }

  @Test
  void fieldsThatAreUnknownTooLongOrBadlyFormedAreSkipped() {
    Note note =
        noteOfWatch(
            encode(
                ("NILWATCH colour site caller c1 lease -4 site nowhere trace "
                        + Notes.trace(0)
                        + " caller "
                        + "c".repeat(65)
                        + " "
                        + "n".repeat(17)
                        + " c2 site A.java:1"
                        + "0".repeat(2_000_000)
                        + " lease")
                    .split(" ")));
    assertThat(note).isEqualTo(new Note(null, null, "c1", 0, note.bytes()));
  }

  @Test
  void aSiteHasThreeFramesAtMostAndNoControlCharacter() {
    assertThat(Site.parse("my app/a.py:1 f\u001b[2J\nb.js:2\nc:3 <g>:4 x\nd:4 h").frames())
        .containsExactly(
            new Site.Frame("my app/a.py", 1, "f\uFFFD[2J"),
            new Site.Frame("b.js", 2, ""),
            new Site.Frame("c", 3, "<g>:4 x"));
  }

  @Test
  void aNoteThatIsNotRespClosesTheConnectionAndNothingOfItRuns() {
    MemoryConnection client = proxy.connect().withAgent();
    feed(client, "*3\r\n$8\r\nNILWATCH\r\n$4\r\nsite\r\nx\r\nFLUSHALL\r\n", 100);
    assertThat(client.toServer.take()).isEmpty();
    proxy.serve();
    assertThat(client.engine.isClosed()).isTrue();
  }

  @Test
  void randomNotesNeverDisturbTheCommandsAroundThem() {
    Random random = new Random(Long.getLong("nilwatch.seed", 1));
    String[] words = {
      "site", "trace", "caller", "lease", "cut-window", "", "0", "9".repeat(19), Notes.trace(1)
    };
    MemoryConnection client = proxy.connect().withAgent();
    for (int round = 0; round < 2000 * Integer.getInteger("nilwatch.fuzz.scale", 1); round++) {
      String[] note = new String[1 + random.nextInt(40)];
      for (int i = 0; i < note.length; i++) {
        StringBuilder text = new StringBuilder();
        random
            .ints(random.nextInt(1 << random.nextInt(12)), 0, 384)
            .forEach(it -> text.append(it < 256 ? (char) it : "\r\n:1 *$".charAt(it % 7)));
        note[i] = random.nextBoolean() ? words[random.nextInt(words.length)] : text.toString();
      }
      note[0] = "NILWATCH";
      feed(client, encode(note) + WATCH, 1 + random.nextInt(2000));
      assertThat(client.toServer.take()).isEqualTo(WATCH);
      client.receive("+OK\r\n");
      assertThat(client.toClient.take()).isEqualTo("+OK\r\n");
    }
  }
}
