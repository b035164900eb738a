package io.nilwatch.memory;

import io.netty.util.internal.PlatformDependent;
import org.jspecify.annotations.Nullable;

/**
 * How the process's memory is shared out, in bytes. All follows from the limits of the heap and of
 * direct buffers, which the launcher's {@code memory-flags} derives from the container's.
 */
public final class Memory {
  /** The smallest container that the sizes fit. */
  public static final int LEAST_CONTAINER_MIB = 256;

  /** As the launcher found it; null if there is no limit. */
  public static final @Nullable Integer CONTAINER_MIB =
      Integer.getInteger("nilwatch.container.mib");

  public static final long HEAP = Runtime.getRuntime().maxMemory();
  public static final long DIRECT = PlatformDependent.maxDirectMemory();

  /** What may await slow readers in direct buffers. */
  public static final long QUEUED = DIRECT / 2;

  /** What may await them in the kernel. */
  public static final long SOCKETS = DIRECT / 2;

  public static final long LOST_WATCHES = HEAP / 64;
  public static final long HISTORY = HEAP / 128;
  public static final long HISTORY_OF_CHECK = HEAP / 8;

  private static final int MIB = 1 << 20;

  private Memory() {}

  /** The size of a table or queue: whole from 256 MiB of heap, half from 128, else a quarter. */
  public static int scaled(int whole) {
    long heap = mebibytes(HEAP);
    return heap >= 256 ? whole : heap >= 128 ? whole / 2 : whole / 4;
  }

  /** For the log. */
  public static String describe() {
    return "%d MiB of heap, %d of direct buffers and %d of socket buffers%s"
        .formatted(
            mebibytes(HEAP),
            mebibytes(DIRECT),
            mebibytes(SOCKETS),
            CONTAINER_MIB == null ? "" : ", in a container of " + CONTAINER_MIB + " MiB");
  }

  /** Rounded up, because the JVM leaves a survivor space out of the heap that it reports. */
  private static long mebibytes(long bytes) {
    return (bytes - 1) / MIB + 1;
  }
}
