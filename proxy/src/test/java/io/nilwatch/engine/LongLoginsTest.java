package io.nilwatch.engine;

import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.event.CloseCause;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A token can be kilobytes long, and cannot be dropped as a key can. */
class LongLoginsTest {
  @RegisterExtension final MemoryProxy proxy = new MemoryProxy();

  @Test
  void manyThatAwaitASlowServerCloseNoConnectionWhileTheHeapHasRoom() {
    proxy.answeredByHand = true;
    String login = "AUTH ann " + "t".repeat(8000);
    List<MemoryConnection> clients = Stream.generate(proxy::connect).limit(1200).toList();
    clients.forEach(client -> client.send(login));

    assertThat(proxy.reported(CloseCause.class)).isEmpty();
  }
}
