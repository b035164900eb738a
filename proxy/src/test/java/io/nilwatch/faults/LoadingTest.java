package io.nilwatch.faults;

import static io.nilwatch.Rig.patiently;
import static io.nilwatch.Rig.run;
import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.Rig;
import io.nilwatch.kit.RawClient;
import io.nilwatch.kit.RedisServer;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A Redis with a password says NOAUTH or NOPERM where another would say LOADING. */
class LoadingTest {
  private static final String LOGIN = "AUTH app pw";

  @RegisterExtension final Rig rig = new Rig().unmonitored();

  @ParameterizedTest
  @ValueSource(strings = {"+@all -info", "+@all -ping"})
  void theProxyIsNotReadyAndAnOrphanDoesNotAge(String rights) throws InterruptedException {
    rig.on(
        RedisServer.start(
            "--requirepass",
            "root",
            "--key-load-delay",
            "5000",
            "--rdbcompression",
            "no",
            "--loading-process-events-interval-bytes",
            "1024"));
    RawClient admin = rig.direct("AUTH root", "ACL SETUSER app on >pw ~* " + rights);
    run(admin, "DEBUG POPULATE 20000 filler 100");
    RawClient cut = rig.start("--orphan-timeout", "1s").connect(LOGIN, "WATCH n");
    String id = cut.text("CLIENT", "ID");
    RawClient loader = rig.direct("AUTH root");
    loader.send("DEBUG", "RELOAD");
    patiently().until(() -> rig.get("/readyz").startsWith("HTTP/1.1 503"));
    run(admin, "CLIENT KILL ID " + id);
    assertThat(cut.readToEnd()).isEmpty();

    Thread.sleep(2500);
    assertThat(rig.get("/readyz")).startsWith("HTTP/1.1 503");
    assertThat(rig.log).noneMatch(line -> line.contains("have timed out"));

    run(admin, "CONFIG SET key-load-delay 0");
    assertThat(loader.read()).isEqualTo(Rig.OK);
    patiently().until(() -> rig.get("/readyz").startsWith("HTTP/1.1 200"));
    rig.awaitLogged("have timed out");
  }
}
