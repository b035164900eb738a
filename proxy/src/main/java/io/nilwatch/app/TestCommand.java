package io.nilwatch.app;

import java.io.IOException;
import java.io.PrintStream;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The command under {@code nilwatch check}, and the variables that lead it to the proxy.
 *
 * @param output takes the command's standard output, unless that is this process's own
 */
record TestCommand(
    List<String> words, Map<String, String> environment, @Nullable PrintStream output) {
  private static final long OUTPUT_PATIENCE_MILLIS = 2000;
  private static final String URL = "REDIS_URL";
  private static final String HOST = "REDIS_HOST";
  private static final String PORT = "REDIS_PORT";
  private static final Pattern URL_PARTS = Pattern.compile("(?is)rediss?://(.*@)?[^/?]*(.*)");

  /** Tests that flush the server named in their environment must not be led to another one. */
  void refuseToRedirect(Value upstream) {
    for (String name : List.of(URL, HOST, PORT)) {
      if (upstream.source() == Value.Source.DEFAULT
          && !environment.getOrDefault(name, "").isBlank()) {
        throw upstream.refuse(
            name + " is set, and check replaces it; say with --upstream which Redis to use");
      }
    }
  }

  /** Runs with this process's input and output, and returns the exit status. */
  int run(String scheme, String proxy, String admin, Map<String, String> forAgents)
      throws IOException, InterruptedException {
    ProcessBuilder builder = new ProcessBuilder(words).inheritIO();
    URI address = URI.create(scheme + "://" + proxy);
    Map<String, String> variables = builder.environment();
    variables.putAll(forAgents);
    variables.put(URL, scheme + "://" + urlAfterScheme(proxy));
    variables.put(HOST, address.getHost().replaceAll("[\\[\\]]", ""));
    variables.put(PORT, String.valueOf(address.getPort()));
    variables.put(Setting.ADMIN.variable(), admin);
    if (output == null) {
      return start(builder).waitFor();
    }
    Process process = start(builder.redirectOutput(ProcessBuilder.Redirect.PIPE));
    Thread copier = new Thread(() -> copy(process, output), "nilwatch-output");
    copier.setDaemon(true);
    copier.start();
    int status = process.waitFor();
    // A daemon that the command has left behind can keep the pipe open for good.
    copier.join(OUTPUT_PATIENCE_MILLIS);
    return status;
  }

  private static void copy(Process process, PrintStream to) {
    try {
      process.getInputStream().transferTo(to);
    } catch (IOException e) {
      to.println("nilwatch: cannot read the command's output: " + e.getMessage());
    }
  }

  /** A CI job that is cancelled signals only this process, perhaps while the command starts. */
  private static Process start(ProcessBuilder builder) throws IOException {
    CompletableFuture<Optional<Process>> started = new CompletableFuture<>();
    Runtime.getRuntime()
        .addShutdownHook(
            new Thread(() -> started.join().ifPresent(TestCommand::end), "nilwatch-check"));
    try {
      Process process = builder.start();
      started.complete(Optional.of(process));
      return process;
    } finally {
      started.complete(Optional.empty());
    }
  }

  /** Clients authenticate and select for themselves, so all but the address is kept. */
  private String urlAfterScheme(String proxy) {
    Matcher given = URL_PARTS.matcher(environment.getOrDefault(URL, ""));
    return given.matches() ? given.replaceFirst("$1" + proxy + "$2") : proxy;
  }

  private static void end(Process process) {
    if (process.isAlive()) {
      List<ProcessHandle> descendants = process.descendants().toList();
      process.destroy();
      descendants.forEach(ProcessHandle::destroy);
    }
  }

  @Override
  public String toString() {
    return "TestCommand";
  }
}
