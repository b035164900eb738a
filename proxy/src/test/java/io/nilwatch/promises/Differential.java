package io.nilwatch.promises;

import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.Forwarder;
import io.nilwatch.Rig;
import io.nilwatch.kit.RawClient;
import io.nilwatch.kit.RedisServer;
import io.nilwatch.note.Notes;
import io.nilwatch.promises.DirectRun.Recording;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Optional;

/** Two like servers, one of them behind the proxy, on which programs are compared. */
final class Differential implements AutoCloseable {
  private static final Duration PATIENCE_WHILE_SHRINKING = Duration.ofSeconds(1);

  private final RedisServer oracle = startServer();
  final RedisServer behindProxy = startServer();
  private final Mode mode;
  final Rig proxy;
  private final Forwarder network;

  Differential(Build build, Mode mode) throws Exception {
    this.mode = mode;
    network = new Forwarder(behindProxy.port());
    proxy = build.start(mode, network);
    if (mode == Mode.AGENT) {
      try (RawClient client = Notes.probe(RawClient.connect(proxy.port()))) {
        Notes.call(client, "l1 " + ProxiedRun.LEAKING_SITE, "WATCH k", "MULTI", "EXEC");
      }
    }
  }

  private static RedisServer startServer() {
    RedisServer server = RedisServer.start();
    try (RawClient client = server.connect()) {
      // A key that has expired and is still there is the hard case.
      assertThat(client.text("DEBUG", "SET-ACTIVE-EXPIRE", "0")).isEqualTo("OK");
      Vocabulary.USERS.forEach(user -> client.text(("ACL SETUSER " + user).split(" ")));
    }
    return server;
  }

  Optional<Difference> compare(Program program) {
    return compare(program, Run.PATIENCE);
  }

  Difference shrink(Difference found) {
    return Shrinker.shrink(
        found,
        smaller -> {
          try {
            return mode.isTransparentTo(smaller)
                ? compare(smaller, PATIENCE_WHILE_SHRINKING)
                : Optional.empty();
          } catch (DirectRun.Stuck stuck) {
            return Optional.empty();
          }
        });
  }

  private Optional<Difference> compare(Program program, Duration patience) {
    Recording direct =
        onTime(
            10,
            life -> {
              try (DirectRun run = new DirectRun(oracle, life)) {
                return run.record(program);
              }
            });
    network.lagMicros = program.lagMicros();
    return onTime(
        80,
        life -> {
          try (ProxiedRun run =
              new ProxiedRun(behindProxy, proxy.port(), patience, life, mode == Mode.AGENT)) {
            // Past a refusal the two servers rightly differ, so the comparison ends there.
            return run.compare(program, direct)
                .filter(found -> !mode.enforces() || !found.isRefusalByRule());
          }
        });
  }

  private interface Attempt<T> {
    T with(long lifeMillis) throws IOException;
  }

  /** On a loaded machine the mortal key gets a longer life, until a run is quick enough. */
  private static <T> T onTime(long lifeMillis, Attempt<T> attempt) {
    try {
      return attempt.with(lifeMillis);
    } catch (Run.TooSlow slow) {
      return onTime(lifeMillis * 4, attempt);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  String serverName() {
    return (oracle.isValkey() ? "Valkey " : "Redis ") + oracle.version();
  }

  @Override
  public void close() throws Exception {
    try (oracle;
        behindProxy) {
      proxy.close();
    }
  }
}
