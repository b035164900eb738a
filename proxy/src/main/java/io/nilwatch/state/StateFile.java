package io.nilwatch.state;

import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import io.nilwatch.event.OperatorLog;
import io.nilwatch.orphan.Leftovers;
import io.nilwatch.orphan.WindowTable;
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
 * One process's {@link WindowTable}, mapped from a file that it keeps locked while it lives.
 *
 * <p>Every format is little-endian, and starts with the bytes {@code nilwatch}, its version as an
 * int and an int that names the network namespace. Format 2 goes on with a long that names the
 * boot, and the table. For the rest of format 1, see {@link Format1}.
 *
 * @param ofThisBoot false if a reboot has ended its clients too, and may have torn what it holds
 */
record StateFile(
    Path path, FileChannel channel, Contents contents, int namespace, boolean ofThisBoot) {
  static final String SUFFIX = ".windows";
  private static final long MAGIC = 0x68637461776c696eL;
  private static final int VERSION = 2;
  private static final int HEADER_BYTES = 24;
  private static final int BYTES = HEADER_BYTES + WindowTable.SIZE * Long.BYTES;

  /** A file's windows as they are now: its process may still be shutting down. */
  interface Contents {
    /** Changes with each orphan, and is 0 while there is none. */
    long orphanSerial();

    /** The orphans, and if the process has ended also the windows that it had open. */
    Leftovers leftovers(boolean ended);
  }

  record Table(WindowTable table) implements Contents {
    @Override
    public long orphanSerial() {
      return table.orphanSerial();
    }

    @Override
    public Leftovers leftovers(boolean ended) {
      return table.leftovers(ended);
    }
  }

  private record Unreadable() implements Contents {
    @Override
    public long orphanSerial() {
      return 0;
    }

    @Override
    public Leftovers leftovers(boolean ended) {
      return Leftovers.UNKNOWN;
    }
  }

  /** It gets its name only once it is whole and locked. Only its owner can read it. */
  static StateFile create(Path directory, String prefix, Host host) throws IOException {
    Path partial = Files.createTempFile(directory, prefix, ".partial");
    try {
      // Written out, because a store to a hole in a full file system would end the process.
      ByteBuffer empty = ByteBuffer.allocate(BYTES).order(ByteOrder.LITTLE_ENDIAN);
      empty.putLong(MAGIC).putInt(VERSION).putInt(host.namespace()).putLong(host.boot());
      Files.write(partial, empty.array());
      FileChannel channel = FileChannel.open(partial, READ, WRITE);
      channel.lock();
      WindowTable table = tableIn(channel.map(FileChannel.MapMode.READ_WRITE, 0, BYTES));
      String name = partial.getFileName().toString().replace(".partial", SUFFIX);
      Path path = Files.move(partial, directory.resolve(name), StandardCopyOption.ATOMIC_MOVE);
      return new StateFile(path, channel, new Table(table), host.namespace(), true);
    } finally {
      Files.deleteIfExists(partial);
    }
  }

  /** Another process's. One that cannot be read counts as this namespace's. */
  static StateFile read(Path path, Host host, OperatorLog log) throws IOException {
    FileChannel channel = FileChannel.open(path, READ);
    long size = channel.size();
    // Only format 2 names its boot.
    boolean ofThisBoot = Files.getLastModifiedTime(path).toInstant().isAfter(host.bootedAt());
    if (size == BYTES || size == Format1.BYTES) {
      ByteBuffer bytes =
          channel.map(FileChannel.MapMode.READ_ONLY, 0, size).order(ByteOrder.LITTLE_ENDIAN);
      int version = bytes.getLong() == MAGIC ? bytes.getInt() : 0;
      int namespace = bytes.getInt();
      if (version == VERSION && size == BYTES && tableIn(bytes).isPlausible()) {
        Table table = new Table(tableIn(bytes));
        return new StateFile(path, channel, table, namespace, bytes.getLong() == host.boot());
      }
      if (version == 1 && size == Format1.BYTES && Format1.in(bytes).isPlausible()) {
        return new StateFile(path, channel, Format1.in(bytes), namespace, ofThisBoot);
      }
    }
    log.onWarning(path + " is damaged or of a later version, so its windows are not known.");
    return new StateFile(path, channel, new Unreadable(), host.namespace(), ofThisBoot);
  }

  private static WindowTable tableIn(ByteBuffer file) {
    ByteBuffer cells = file.slice(HEADER_BYTES, BYTES - HEADER_BYTES);
    return new WindowTable(cells.order(ByteOrder.LITTLE_ENDIAN).asLongBuffer());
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
