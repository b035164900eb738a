package io.nilwatch.lab.deploy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.github.dockerjava.api.model.Capability;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.containers.wait.strategy.Wait;

/**
 * The image beside Redis in one network namespace, locked down as in a pod. See bin/test-deploy.
 */
@EnabledIfSystemProperty(named = "nilwatch.image", matches = ".+")
class ImageIT {
  private static final Duration PATIENCE = Duration.ofMinutes(2);
  private static final String CONFLICT =
      "printf 'WATCH stock:1\\nSET stock:1 0\\nMULTI\\nEXEC\\n' | redis-cli --no-raw -p 6380";
  private static final String PROBE =
      "exec 3<>/dev/tcp/127.0.0.1/9381; printf 'GET /readyz HTTP/1.0\\r\\n\\r\\n' >&3; cat <&3";

  @Test
  void explainsAConflictWithNoRightsAndAReadOnlyRoot() throws Exception {
    try (GenericContainer<?> redis = new GenericContainer<>("redis:8.2");
        GenericContainer<?> proxy = new GenericContainer<>(System.getProperty("nilwatch.image"))) {
      redis
          .withNetworkMode("none")
          .withCommand("redis-server")
          .waitingFor(Wait.forLogMessage(".*Ready to accept.*", 1).withStartupTimeout(PATIENCE))
          .start();
      proxy
          .withNetworkMode("container:" + redis.getContainerId())
          .withCreateContainerCmdModifier(
              create -> create.getHostConfig().withReadonlyRootfs(true).withCapDrop(Capability.ALL))
          .withEnv("NILWATCH_CONFIG", "/opt/nilwatch/config/nilwatch.yaml")
          .withEnv("NILWATCH_PROBES", "0.0.0.0:9381")
          .withEnv("NILWATCH_LOG_FORMAT", "json")
          .waitingFor(Wait.forLogMessage(".*is listening.*", 1).withStartupTimeout(PATIENCE))
          .start();

      await().atMost(PATIENCE).until(() -> shell(redis, PROBE).startsWith("HTTP/1.1 200"));
      assertThat(shell(redis, CONFLICT)).endsWith("(nil)\n");
      awaitLog(proxy, "\"key\":\"stock:1\"");
      // Only an exporter that works on the cut-down runtime gets as far as finding nobody there.
      awaitLog(proxy, "no collector is taking traces");
      assertThat(shell(proxy, "cp -Rv /opt/nilwatch/agents/. /var/lib/nilwatch"))
          .contains("java/nilwatch-agent.jar");
      assertThat(shell(proxy, "id -u")).isEqualTo("65532\n");
      assertThat(shell(proxy, "touch /tmp/x 2>&1")).contains("Read-only file system");
      assertThat(shell(proxy, "cat /proc/1/maps")).contains("native_epoll", "nilwatch.jsa");

      proxy.getDockerClient().stopContainerCmd(proxy.getContainerId()).withTimeout(60).exec();
      assertThat(proxy.getLogs().lines())
          .allMatch(line -> line.startsWith("{\"time\":") && !line.contains("\"level\":\"ERROR\""))
          .anyMatch(line -> line.contains("Shutting down"));
    }
  }

  private static void awaitLog(GenericContainer<?> container, String text) {
    await().atMost(PATIENCE).untilAsserted(() -> assertThat(container.getLogs()).contains(text));
  }

  private static String shell(GenericContainer<?> container, String script) throws Exception {
    return container.execInContainer("bash", "-c", script).getStdout();
  }
}
