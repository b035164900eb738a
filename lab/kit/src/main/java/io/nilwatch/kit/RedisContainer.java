package io.nilwatch.kit;

import com.github.dockerjava.api.DockerClient;
import com.github.dockerjava.api.exception.NotFoundException;
import com.sun.security.auth.module.UnixSystem;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.testcontainers.DockerClientFactory;
import org.testcontainers.containers.BindMode;
import org.testcontainers.containers.GenericContainer;
import org.testcontainers.containers.startupcheck.StartupCheckStrategy;
import org.testcontainers.containers.wait.strategy.AbstractWaitStrategy;
import org.testcontainers.utility.DockerImageName;

/**
 * Redis from Testcontainers. It shares the host's network, user and temporary directory, so that
 * addresses and files mean the same to it as to a local server.
 */
final class RedisContainer implements Running {
  private static final String IMAGE =
      System.getenv().getOrDefault("NILWATCH_TEST_IMAGE", "redis:8.2");
  private static final int PULL_LIMIT_SECONDS = 60;

  private final GenericContainer<?> container = new GenericContainer<>(IMAGE);

  private RedisContainer(List<String> args) {
    String temp = System.getProperty("java.io.tmpdir");
    String user = String.valueOf(new UnixSystem().getUid());
    container
        .withNetworkMode("host")
        .withFileSystemBind(temp, temp, BindMode.READ_WRITE)
        .withCreateContainerCmdModifier(
            create -> create.withUser(user).withEntrypoint("redis-server").withCmd(args))
        .withStartupCheckStrategy(new NoCheck())
        .waitingFor(new NoWait())
        .start();
  }

  /** Empty unless a container of the image starts and answers on this host's loopback. */
  static Optional<RedisSource> source() {
    if (!dockerIsConfigured() || !DockerClientFactory.instance().isDockerAvailable()) {
      return Optional.empty();
    }
    try {
      pullIfMissing();
      return Optional.of(RedisSource.of(RedisContainer::new, trialBanner()));
    } catch (RuntimeException | IOException e) {
      System.err.println("Docker cannot supply " + IMAGE + ", so Redis runs locally: " + e);
      return Optional.empty();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException(e);
    }
  }

  // One try: left to itself, Testcontainers retries an unreachable registry for two minutes.
  private static void pullIfMissing() throws IOException, InterruptedException {
    DockerClient docker = DockerClientFactory.instance().client();
    try {
      docker.inspectImageCmd(IMAGE).exec();
    } catch (NotFoundException missing) {
      String tag = DockerImageName.parse(IMAGE).getVersionPart();
      String repository = DockerImageName.parse(IMAGE).getUnversionedPart();
      if (!docker
          .pullImageCmd(repository)
          .withTag(tag)
          .start()
          .awaitCompletion(PULL_LIMIT_SECONDS, TimeUnit.SECONDS)) {
        throw new IOException("the pull took more than " + PULL_LIMIT_SECONDS + " s", missing);
      }
    }
  }

  private static String trialBanner() throws IOException, InterruptedException {
    int port = Ports.free();
    List<String> args = List.of("--bind", Ports.LOOPBACK, "--port", String.valueOf(port));
    try (RedisContainer trial = new RedisContainer(args)) {
      RedisServer.awaitReady(trial);
      RawClient.connect(port).close();
      return trial.container.execInContainer("redis-server", "--version").getStdout();
    }
  }

  // Testcontainers is slow and loud about finding nothing, so it is asked only if there is a sign.
  private static boolean dockerIsConfigured() {
    String home = System.getProperty("user.home");
    return System.getenv("DOCKER_HOST") != null
        || Stream.of(
                Path.of("/var/run/docker.sock"),
                Path.of(System.getenv().getOrDefault("XDG_RUNTIME_DIR", "/run"), "docker.sock"),
                Path.of(home, ".docker/run/docker.sock"),
                Path.of(home, ".testcontainers.properties"))
            .anyMatch(Files::exists);
  }

  @Override
  public boolean isAlive() {
    return container.isRunning();
  }

  @Override
  public String output() {
    return container.getLogs();
  }

  @Override
  public void close() {
    container.stop();
  }

  // RedisServer judges the start, in the same way for containers and processes.
  private static final class NoCheck extends StartupCheckStrategy {
    @Override
    public StartupStatus checkStartupState(DockerClient docker, String containerId) {
      return StartupStatus.SUCCESSFUL;
    }
  }

  private static final class NoWait extends AbstractWaitStrategy {
    @Override
    protected void waitUntilReady() {}
  }
}
