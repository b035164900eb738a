package io.nilwatch.tracking;

import static io.nilwatch.Rig.NIL;
import static io.nilwatch.Rig.run;
import static io.nilwatch.Rig.transaction;
import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.Rig;
import io.nilwatch.attribution.Records;
import io.nilwatch.kit.RawClient;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** An application's own invalidations must be exactly those that it gets without the proxy. */
class ClientCachingTest {
  @RegisterExtension final Rig rig = new Rig();
  private final Records records = new Records(rig);

  @ParameterizedTest
  @CsvSource({"true, true", "true, false", "false, true", "false, false"})
  void keepsEveryInvalidationAndGetsNoneOfTheProxys(boolean resp3, boolean early) {
    RawClient outsider = rig.start().direct();
    records.awaitTracker(outsider, rig.connect());

    int earlier = records.all().size();
    List<String> direct = invalidations(rig.direct(), resp3 ? null : rig.direct(), early);
    List<String> proxied = invalidations(rig.connect(), resp3 ? null : rig.connect(), early);

    assertThat(proxied).isEqualTo(direct).containsExactly("cached", "shared", "end");
    assertThat(records.await(earlier + 1).get(0).verdict()).startsWith("uncached external_write");
  }

  /**
   * @param subscriber where invalidations are redirected, or null for RESP3 pushes
   */
  private List<String> invalidations(RawClient client, RawClient subscriber, boolean early) {
    RawClient outsider = rig.direct();
    String turnOn = "CLIENT TRACKING ON";
    if (subscriber == null) {
      run(client, "HELLO 3");
    } else {
      turnOn += " REDIRECT " + subscriber.text("CLIENT", "ID");
      run(subscriber, "SUBSCRIBE __redis__:invalidate");
    }
    run(client, early ? turnOn : "PING", "WATCH earlier shared", "UNWATCH");
    run(client, early ? "PING" : turnOn, "GET cached", "GET shared", "GET end");

    run(client, "WATCH shared uncached");
    run(outsider, "INCR uncached", "INCR earlier");
    assertThat(transaction(client)).isIn(NIL, "_\r\n");
    run(client, "WATCH cached shared", "UNWATCH");
    run(outsider, "INCR uncached", "INCR cached", "INCR shared", "INCR end");

    List<String> keys = new ArrayList<>();
    while (!keys.contains("end")) {
      List<String> push = (subscriber == null ? client : subscriber).read().lines().toList();
      keys.add(push.get(push.size() - 1));
    }
    return keys;
  }
}
