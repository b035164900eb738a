package io.nilwatch.memory;

import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.kit.ChildProcess;
import io.nilwatch.kit.Programs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The launchers' script, on copies of the files in which Linux gives a cgroup's limit. */
class MemoryFlagsTest {
  private static final String SMALL =
      "-Dnilwatch.container.mib=256 -Xmx80m -XX:MaxDirectMemorySize=64m";

  @TempDir Path root;

  private void write(String file, Object text) throws IOException {
    Files.createDirectories(root.resolve(file).getParent());
    Files.writeString(root.resolve(file), text + "\n");
  }

  private String flags(String... arguments) {
    List<String> command = new ArrayList<>(List.of(arguments));
    command.add(0, Programs.file("deploy/archive/bin/memory-flags"));
    return ChildProcess.run(command, Map.of("CGROUP_ROOT", "" + root)).replace('\n', ' ').strip();
  }

  @ParameterizedTest
  @CsvSource({
    "128, -Xmx80m -XX:MaxDirectMemorySize=64m",
    "512, -Xmx144m -XX:MaxDirectMemorySize=192m",
    "1151, -Xmx288m -XX:MaxDirectMemorySize=511m",
    "1152, ''",
    "65536, ''"
  })
  void sizesFollowTheLimitBetweenTheLeastAndTheShipped(long mib, String sizes) throws IOException {
    write("proc/self/cgroup", "0::/");
    write("sys/fs/cgroup/memory.max", mib << 20);
    assertThat(flags()).isEqualTo(("-Dnilwatch.container.mib=" + mib + " " + sizes).strip());
  }

  @Test
  void theLeastLimitOfAnyAncestorCounts() throws IOException {
    write("proc/self/cgroup", "0::/a/b:c/d");
    write("sys/fs/cgroup/a/memory.max", 512 << 20);
    write("sys/fs/cgroup/a/b:c/memory.max", 256 << 20);
    write("sys/fs/cgroup/a/b:c/d/memory.max", "max");
    assertThat(flags()).isEqualTo(SMALL);
  }

  @Test
  void version1NamesAPathThatTheContainerDoesNotSee() throws IOException {
    write("proc/self/cgroup", "5:cpu,cpuacct:/docker/a\n4:memory:/docker/a\n0::/");
    write("sys/fs/cgroup/memory/memory.limit_in_bytes", 256 << 20);
    assertThat(flags()).isEqualTo(SMALL);
  }

  @Test
  void noLimitChangesNothing() throws IOException {
    assertThat(flags()).isEmpty();
    write("proc/self/cgroup", "4:memory:/\n0::/");
    write("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712");
    write("sys/fs/cgroup/memory.max", "max");
    assertThat(flags()).isEmpty();
  }

  @Test
  void aCheckKeepsItsSizes() throws IOException {
    write("proc/self/cgroup", "0::/");
    write("sys/fs/cgroup/memory.max", 256 << 20);
    assertThat(flags("check", "pytest")).isEmpty();
    assertThat(flags("--upstream", "redis:6379", "check", "--", "pytest")).isEmpty();
    assertThat(flags("--service", "check")).isEqualTo(SMALL);
  }
}
