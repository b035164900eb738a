package io.nilwatch.state;

import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import io.nilwatch.orphan.WindowCounts;
import io.nilwatch.session.OperatorLog;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;

/**
 * One process's {@link WindowCounts}, mapped from a file that it keeps locked while it lives.
 *
 * <p>Format 1, little-endian: the bytes {@code nilwatch}, the version as an int, an int that names
 * the network namespace, and then the counters as ints.
 */
record StateFile(Path path, FileChannel channel, WindowCounts counts, int namespace) {
  static final String SUFFIX = ".windows";
  private static final long MAGIC = 0x68637461776c696eL;
  private static final int VERSION = 1;
  private static final int HEADER_BYTES = 16;
  private static final int BYTES = HEADER_BYTES + WindowCounts.SIZE * Integer.BYTES;

  /** It gets its name only once it is whole and locked. Only its owner can read it. */
  static StateFile create(Path directory, String prefix, int namespace) throws IOException {
    Path partial = Files.createTempFile(directory, prefix, ".partial");
    try {
      // Written out, because a store to a hole in a full file system would end the process.
      ByteBuffer empty = ByteBuffer.allocate(BYTES).order(ByteOrder.LITTLE_ENDIAN);
      Files.write(partial, empty.putLong(MAGIC).putInt(VERSION).putInt(namespace).array());
      FileChannel channel = FileChannel.open(partial, READ, WRITE);
      channel.lock();
      WindowCounts counts = countsIn(channel.map(FileChannel.MapMode.READ_WRITE, 0, BYTES));
      String name = partial.getFileName().toString().replace(".partial", SUFFIX);
      Path path = Files.move(partial, directory.resolve(name), StandardCopyOption.ATOMIC_MOVE);
      return new StateFile(path, channel, counts, namespace);
    } finally {
      Files.deleteIfExists(partial);
    }
  }

  /** Another process's. One in an unknown format counts as this namespace's, with windows open. */
  static StateFile read(Path path, int namespace, OperatorLog log) throws IOException {
    FileChannel channel = FileChannel.open(path, READ);
    if (channel.size() == BYTES) {
      ByteBuffer bytes =
          channel.map(FileChannel.MapMode.READ_ONLY, 0, BYTES).order(ByteOrder.LITTLE_ENDIAN);
      if (bytes.getLong() == MAGIC && bytes.getInt() == VERSION) {
        return new StateFile(path, channel, countsIn(bytes), bytes.getInt());
      }
    }
    log.onWarning(path + " is damaged or of a later version, so a window is taken to be open.");
    return new StateFile(path, channel, WindowCounts.ofUnknownWindows(), namespace);
  }

  private static WindowCounts countsIn(ByteBuffer file) {
    ByteBuffer counters = file.slice(HEADER_BYTES, BYTES - HEADER_BYTES);
    return new WindowCounts(counters.order(ByteOrder.LITTLE_ENDIAN).asIntBuffer());
  }

  /** Does not block. The kernel drops a dying process's lock before it closes its sockets. */
  boolean hasOwnerEnded() {
    try (FileLock lock = channel.tryLock(0, Long.MAX_VALUE, true)) {
      return lock != null;
    } catch (OverlappingFileLockException ownedInThisJvm) {
      return false;
    } catch (IOException cannotTell) {
      return true;
    }
  }
}
