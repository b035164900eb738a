package io.nilwatch.clients;

import static io.nilwatch.clients.Target.KEY;
import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.kit.ChildProcess;
import io.nilwatch.kit.Programs;
import io.nilwatch.kit.SentinelSet;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;

/** One redis-cli, typed into by one worker. */
final class CliApplication extends ThreadedApplication {
  private static final String PROGRAM = Programs.fetch("redis-cli");

  private final Dialogue cli;

  CliApplication(Target target) throws IOException {
    List<String> command = new ArrayList<>(List.of(PROGRAM, "--csv", "--no-auth-warning"));
    if (target.protocol() == 3) {
      command.add("-3");
    }
    String port = Integer.toString(target.port());
    command.addAll(
        switch (target.mode()) {
          case STANDALONE -> List.of("-p", port, "-a", Target.PASSWORD, "-n", "" + Target.DATABASE);
          case CLUSTER -> List.of("-p", port, "-c");
          case SENTINEL -> masterBehind(port);
        });
    cli = new Dialogue(new ProcessBuilder(command).redirectErrorStream(true));
    // Following a redirect drops the connection, and its name with it.
    call("GET " + KEY);
    call("CLIENT SETNAME " + target.name());
  }

  private static List<String> masterBehind(String port) {
    List<String> question =
        List.of(PROGRAM, "-p", port, "SENTINEL", "GET-MASTER-ADDR-BY-NAME", SentinelSet.NAME);
    List<String> master = ChildProcess.run(question).lines().toList();
    return List.of("-h", master.get(0), "-p", master.get(1));
  }

  @Override
  public String version() {
    return ChildProcess.run(List.of(PROGRAM, "--version")).strip().split(" ")[1];
  }

  @Override
  boolean attempt(Callable<?> betweenReadAndWrite) throws Exception {
    call("WATCH " + KEY);
    int read = Integer.parseInt(call("GET " + KEY));
    betweenReadAndWrite.call();
    assertThat(call("MULTI")).isEqualTo("OK");
    call("SET " + KEY + " " + (read + 1));
    String reply = call("EXEC");
    assertThat(reply).isIn("OK", "NULL");
    return reply.equals("OK");
  }

  private String call(String command) throws IOException {
    cli.say(command);
    String line = cli.hear();
    return (line.startsWith("-> Redirected") ? cli.hear() : line).replace("\"", "");
  }

  @Override
  public void close() throws IOException {
    cli.close();
  }
}
