package io.nilwatch.kit;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Where servers come from, and which release they are. Decided once for the JVM. */
record RedisSource(Function<List<String>, Running> launcher, boolean valkey, String version) {
  private static final Pattern BANNER = Pattern.compile("(Redis )?[Ss]erver v=([\\d.]+)");

  private static @Nullable RedisSource chosen;

  static synchronized RedisSource get() {
    if (chosen == null) {
      chosen = choose();
    }
    return chosen;
  }

  /** The banner is what {@code redis-server --version} prints. */
  static RedisSource of(Function<List<String>, Running> launcher, String banner) {
    Matcher matcher = BANNER.matcher(banner);
    if (!matcher.find()) {
      throw new IllegalStateException("Neither Redis nor Valkey: " + banner);
    }
    return new RedisSource(launcher, matcher.group(1) == null, matcher.group(2));
  }

  boolean isAtLeast(int major, int minor) {
    String[] parts = version.split("\\.", -1);
    int ownMajor = Integer.parseInt(parts[0]);
    return ownMajor != major ? ownMajor > major : Integer.parseInt(parts[1]) >= minor;
  }

  private static RedisSource choose() {
    String forced = System.getenv("NILWATCH_TEST_SERVER");
    if (forced != null && !forced.isEmpty()) {
      return local(forced);
    }
    return RedisContainer.source().orElseGet(() -> local(Programs.fetch("redis-server")));
  }

  private static RedisSource local(String binary) {
    return of(
        args -> {
          List<String> command = new ArrayList<>(List.of(binary));
          command.addAll(args);
          return ChildProcess.start(command);
        },
        ChildProcess.run(List.of(binary, "--version")));
  }
}
