package io.nilwatch.topology;

import static io.nilwatch.Rig.call;
import static io.nilwatch.Rig.run;
import static io.nilwatch.kit.RawClient.encode;
import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.Forwarder;
import io.nilwatch.Rig;
import io.nilwatch.kit.RawClient;
import io.nilwatch.kit.RedisServer;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Redirections from a server whose {@code HELLO} gives no reason to expect them. */
class RedirectTest {
  @RegisterExtension final Rig rig = new Rig();

  private Forwarder standIn() throws IOException {
    return rig.closing(new Forwarder("127.0.0.1", 0, rig.redis().port()));
  }

  private void assertLeadsThroughTheProxy(String error, RedisServer node) {
    int port = Integer.parseInt(error.replaceAll("(?s).*127.0.0.1:(\\d+).*", "$1"));
    assertThat(port).isNotEqualTo(node.port());
    assertThat(rig.closing(RawClient.connect(port)).text("INFO", "server"))
        .contains("tcp_port:" + node.port());
  }

  @Test
  void aValkeyReplicaThatPosesAsRedisLeadsThroughTheProxy() throws IOException {
    RedisServer master = rig.closing(RedisServer.start());
    RawClient replica = rig.direct("REPLICAOF 127.0.0.1 " + master.port());
    Forwarder standIn = standIn();
    if (rig.redis().isValkey()) {
      run(replica, "CONFIG SET extended-redis-compatibility yes");
    } else {
      standIn.editRequests =
          requests -> requests.replace(encode("CLIENT", "CAPA", "redirect"), encode("SELECT", "0"));
      standIn.editReplies =
          replies ->
              replies.replaceAll(
                  "-(ERR|READONLY)[^\r]*read only[^\r]*", "-REDIRECT " + master.address());
    }
    RawClient client =
        rig.start("--upstream", "127.0.0.1:" + standIn.port()).connect("CLIENT CAPA redirect");
    assertThat(call(client, "HELLO")).contains("server\r\n$5\r\nredis");

    // Valkey redirects a script only if a first line declares it.
    String script =
        (rig.redis().isValkey() ? "#!lua\n" : "") + "return redis.call('INCR', KEYS[1])";
    for (String error : List.of(call(client, "SET k 1"), client.call("EVAL", script, "1", "k"))) {
      assertThat(error).startsWith("-REDIRECT ");
      assertLeadsThroughTheProxy(error, master);
    }
  }

  @Test
  void anErrorThatAScriptMadeUpIsLeftAlone() {
    if (rig.redis().isValkey()) {
      rig.direct("CONFIG SET extended-redis-compatibility yes");
    }
    RawClient client = rig.start().connect();
    rig.awaitLogged("Connected to");
    for (String start : new String[] {"REDIRECT ", "MOVED 1 "}) {
      String error = start + rig.redis().address();
      assertThat(client.call("EVAL", "return {err=ARGV[1]}", "0", error))
          .isEqualTo("-" + error + "\r\n");
    }
  }

  @Test
  void aClusterThatHidesItsModeAndAddsAWordLeadsThroughTheProxy() throws IOException {
    Forwarder standIn = standIn();
    String moved = "-MOVED 1 " + rig.redis().address() + " more";
    standIn.editReplies =
        replies ->
            replies.replace("$4\r\nmode\r\n", "$4\r\nmood\r\n").replace("$5\r\nmoved", moved);
    rig.start("--upstream", "127.0.0.1:" + standIn.port());
    rig.awaitLogged("Connected to");

    String error = call(rig.connect("SET k moved"), "GET k");
    assertThat(error).startsWith("-MOVED 1 ").endsWith(" more\r\n");
    assertLeadsThroughTheProxy(error, rig.redis());
  }
}
