package io.nilwatch.kit;

import java.io.File;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What a child JVM holds, seen from outside. Linux only.
 *
 * @param heap bytes that survive a full collection
 * @param direct bytes of direct buffers, pooled ones included
 */
public record Usage(long heap, long direct, long descriptors) {
  /** The JVM needs these. Without the second, a collection may leave garbage in place. */
  public static final String JVM_FLAGS =
      "-XX:NativeMemoryTracking=summary -XX:MarkSweepDeadRatio=0";

  private static final Pattern HEAP = Pattern.compile("(?m)^Total +\\d+ +(\\d+)");
  private static final Pattern DIRECT =
      Pattern.compile("Other \\(reserved=\\d+KB, committed=(\\d+)KB");

  public static Usage of(long pid) {
    return new Usage(
        ask(pid, "GC.class_histogram", HEAP),
        1024 * ask(pid, "VM.native_memory", DIRECT),
        descriptorsOf(pid));
  }

  public static int descriptorsOf(long pid) {
    return Objects.requireNonNull(new File("/proc/" + pid + "/fd").list(), "no such process")
        .length;
  }

  private static long ask(long pid, String command, Pattern figure) {
    String jcmd = Path.of(System.getProperty("java.home"), "bin", "jcmd").toString();
    String answer = ChildProcess.run(List.of(jcmd, "-J-XX:TieredStopAtLevel=1", "" + pid, command));
    Matcher found = figure.matcher(answer);
    if (!found.find()) {
      throw new IllegalStateException(command + " answered: " + answer);
    }
    return Long.parseLong(found.group(1));
  }
}
