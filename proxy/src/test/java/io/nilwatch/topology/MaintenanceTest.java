package io.nilwatch.topology;

import static io.nilwatch.Rig.patiently;
import static io.nilwatch.kit.RawClient.encode;
import static org.assertj.core.api.Assertions.assertThat;

import io.lettuce.core.ClientOptions;
import io.lettuce.core.MaintNotificationsConfig;
import io.lettuce.core.RedisClient;
import io.lettuce.core.api.sync.RedisCommands;
import io.nilwatch.Forwarder;
import io.nilwatch.Rig;
import io.nilwatch.kit.RawClient;
import io.nilwatch.kit.RedisServer;
import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Only Redis Enterprise sends these, so they are spliced into a real server's replies. */
class MaintenanceTest {
  @RegisterExtension final Rig rig = new Rig();

  private void startWithPush(String push) throws IOException {
    Forwarder enterprise = rig.closing(new Forwarder("127.0.0.1", 0, rig.redis().port()));
    enterprise.editReplies =
        replies ->
            replies
                .replaceAll("(?i)-ERR unknown subcommand[^\r]*MAINT_NOTIFICATIONS[^\r]*", "+OK")
                .replace("$6\r\nnotify\r\n", "$6\r\nnotify\r\n" + push);
    rig.start("--upstream", "127.0.0.1:" + enterprise.port());
  }

  private static String bulk(String text) {
    return "$" + text.length() + "\r\n" + text + "\r\n";
  }

  @Test
  void lettuceMovesToTheNewEndpointThroughTheProxy() throws IOException {
    RedisServer next = rig.closing(RedisServer.start());
    Rig.run(rig.closing(next.connect()), "SET where next");
    startWithPush(">4\r\n" + bulk("MOVING") + ":1\r\n:15\r\n" + bulk(next.address()));
    RedisClient client = rig.closing(RedisClient.create("redis://127.0.0.1:" + rig.port()));
    client.setOptions(
        ClientOptions.builder()
            .maintNotificationsConfig(MaintNotificationsConfig.enabled())
            .build());
    RedisCommands<String, String> redis = client.connect().sync();
    redis.echo("notify");
    patiently().until(() -> "next".equals(redis.get("where")));
    redis.watch("k");
    redis.set("k", "own");
    redis.multi();
    assertThat(redis.exec().wasDiscarded()).isTrue();
    assertThat(rig.lastConflict().get("key").getAsString()).isEqualTo("k");
  }

  @Test
  void migratedSlotsNameLocalEndpointsAndMessagesAreLeftAlone() throws IOException {
    String node = rig.redis().address();
    startWithPush(">3\r\n" + bulk("SMIGRATED") + ":7\r\n*1\r\n" + encode(node, node, "1-5"));
    RawClient client =
        rig.connect("HELLO 3", "CLIENT MAINT_NOTIFICATIONS ON", "SUBSCRIBE MOVING", "ECHO notify");
    assertThat(client.read()).contains("SMIGRATED", "127.0.0.1:2", "1-5").doesNotContain(node);
    rig.direct("PUBLISH MOVING " + node);
    assertThat(client.read()).endsWith(bulk(node));
  }
}
