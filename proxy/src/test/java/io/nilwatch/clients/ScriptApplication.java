package io.nilwatch.clients;

import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.kit.ChildProcess;
import io.nilwatch.kit.Programs;
import io.nilwatch.kit.SentinelSet;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * A script from the resources, which finds its target in the environment and prints its library's
 * version. For each line "WORKERS INCREMENTS" it then counts, and prints the number of aborts. In
 * its first attempt, each worker prints "paused" and waits for a line.
 */
final class ScriptApplication implements Application {
  private static final Set<String> FETCHED = new HashSet<>();

  private final Dialogue script;
  private String version;

  ScriptApplication(String file, Target target) throws Exception {
    String runner = Programs.script("run-client");
    String path = Path.of(getClass().getResource("/clients/" + file).toURI()).toString();
    // Fetches the library, which two scripts that start together must not both do.
    if (FETCHED.add(file)) {
      ChildProcess.run(List.of(runner, "--check", path));
    }
    ProcessBuilder builder = new ProcessBuilder(runner, path);
    builder
        .environment()
        .putAll(
            Map.of(
                "MODE", target.mode().name(),
                "PORT", Integer.toString(target.port()),
                "PROTOCOL", Integer.toString(target.protocol()),
                "NAME", target.name(),
                "KEY", Target.KEY,
                "MASTER", SentinelSet.NAME,
                "PASSWORD", Target.PASSWORD,
                "DATABASE", Integer.toString(Target.DATABASE)));
    script = new Dialogue(builder);
  }

  @Override
  public String version() throws IOException {
    if (version == null) {
      version = script.hear();
    }
    return version;
  }

  @Override
  public int count(int workers, int increments, Runnable meanwhile) throws IOException {
    assertThat(version()).matches("[\\d.]+");
    script.say(workers + " " + increments);
    for (int i = 0; i < workers; i++) {
      assertThat(script.hear()).isEqualTo("paused");
    }
    meanwhile.run();
    for (int i = 0; i < workers; i++) {
      script.say("go");
    }
    return Integer.parseInt(script.hear());
  }

  @Override
  public void close() throws IOException {
    script.close();
  }
}
