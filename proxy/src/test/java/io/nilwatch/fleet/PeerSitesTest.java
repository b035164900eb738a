package io.nilwatch.fleet;

import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.attribution.Peers;
import io.nilwatch.command.Fields;
import io.nilwatch.event.Certainty;
import io.nilwatch.event.SidecarName;
import io.nilwatch.event.Writer;
import io.nilwatch.note.Notes;
import io.nilwatch.note.Site;
import io.nilwatch.session.Client;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Test;

class PeerSitesTest {
  private static final SidecarName PEER = new SidecarName("stock-1", "stock");

  @Test
  void theLargestReplyFitsAndStillNamesEveryWriter() {
    IntFunction<Site> site = i -> Site.parse("x".repeat(1000) + ":" + i);
    byte[] bytes = reply(site);
    assertThat(bytes.length).isLessThan(Seal.MAX_BYTES - 64);
    Map<Integer, Peers.Suspect> read =
        ((Message.Writers) MessageCodec.decode(ByteBuffer.wrap(bytes)).body()).suspects();
    assertThat(read).hasSize(MessageCodec.MAX_QUESTIONS);
    read.forEach((i, suspect) -> assertThat(suspect.writer().site()).isIn(null, site.apply(i)));
    assertThat(read.get(1).writer().site()).isNotNull();
  }

  @Test
  void sitesComeAfterAllThatAnOlderMemberReads() {
    byte[] without = reply(i -> null);
    assertThat(reply(i -> Site.parse("A.java:1")))
        .startsWith(without)
        .hasSizeGreaterThan(without.length);
  }

  private static byte[] reply(IntFunction<Site> site) {
    Map<Integer, Peers.Suspect> suspects = new HashMap<>();
    for (int i = 0; i < MessageCodec.MAX_QUESTIONS; i++) {
      Client client = new Client(0, "[" + "ffff:".repeat(8) + "]:" + i, "ÿ".repeat(128), null);
      Writer writer =
          new Writer(
              client,
              "HINCRBYFLOAT",
              1,
              2,
              Certainty.CONFIRMED,
              PEER,
              Notes.trace(i + 1),
              false,
              site.apply(i),
              Fields.UNKNOWN);
      suspects.put(i, new Peers.Suspect(writer, 1));
    }
    return MessageCodec.encode(new Message(PEER, "1", 0, 0, new Message.Writers(suspects, true)));
  }
}
