package io.nilwatch.state;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.nilwatch.event.OperatorLog;
import io.nilwatch.orphan.Leftovers;
import io.nilwatch.orphan.Orphans;
import io.nilwatch.orphan.WindowTable;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.Executor;

/**
 * The files in which proxies on one listen address keep their open windows: this process's, and
 * those of its predecessors. One of those may still be shutting down.
 */
public final class StateDirectory implements AutoCloseable {
  /** The image's volume; then memory, where a store never waits for a disk. */
  private static final List<String> DEFAULTS = List.of("/var/lib/nilwatch", "/dev/shm");

  private final StateFile own;
  private final OperatorLog log;

  /** What has been taken over from a predecessor, and its serial at the time. */
  private record Taken(long serial, Leftovers leftovers) {}

  private final IdentityHashMap<StateFile, Taken> predecessors = new IdentityHashMap<>();

  /**
   * Taken over, and kept until no orphan is left. One from another network namespace may be another
   * proxy's, and the keys of format 1 cannot be copied to this process's file.
   */
  private final List<StateFile> kept = new ArrayList<>();

  private StateDirectory(StateFile own, OperatorLog log) {
    this.own = own;
    this.log = log;
  }

  public static Path defaultPath() {
    return DEFAULTS.stream()
        .map(Path::of)
        .filter(Files::isWritable)
        .findFirst()
        .orElse(Path.of(System.getProperty("java.io.tmpdir")));
  }

  public static StateDirectory open(Path directory, String listenAddress, OperatorLog log)
      throws IOException {
    Files.createDirectories(directory);
    String prefix = "nilwatch-" + UUID.nameUUIDFromBytes(listenAddress.getBytes(UTF_8)) + "-";
    Host host = Host.current();
    StateDirectory state = new StateDirectory(StateFile.create(directory, prefix, host), log);
    try (DirectoryStream<Path> paths =
        Files.newDirectoryStream(directory, prefix + "*" + StateFile.SUFFIX)) {
      for (Path path : paths) {
        state.addIfPredecessor(path, host);
      }
    }
    return state;
  }

  private void addIfPredecessor(Path path, Host host) throws IOException {
    try {
      if (path.equals(own.path())
          || !Files.getOwner(path, LinkOption.NOFOLLOW_LINKS).equals(Files.getOwner(own.path()))) {
        return;
      }
      StateFile file = StateFile.read(path, host, log);
      boolean ended = file.hasOwnerEnded();
      if (ended && !file.ofThisBoot()) {
        remove(file);
      } else if (ended || file.namespace() == own.namespace()) {
        predecessors.put(file, new Taken(0, Leftovers.NONE));
      } else {
        file.channel().close();
      }
    } catch (NoSuchFileException removedByItsOwner) {
      // It ended with no window open.
    }
  }

  public WindowTable table() {
    return ((StateFile.Table) own.contents()).table();
  }

  /** Whether {@link #handOver} has anything left to do. */
  public boolean hasPredecessors() {
    return !predecessors.isEmpty() || !kept.isEmpty();
  }

  /**
   * Passes on the windows that predecessors have orphaned since the last call. Only for a process
   * that has the listen address.
   *
   * @param background for removing files
   */
  public void handOver(Orphans orphans, Executor background) {
    for (StateFile file : List.copyOf(predecessors.keySet())) {
      Taken taken = Objects.requireNonNull(predecessors.get(file));
      long serial = file.contents().orphanSerial();
      boolean ended = file.hasOwnerEnded();
      boolean keep = file.namespace() != own.namespace() || file.contents() instanceof Format1;
      if (ended || (serial != 0 && serial != taken.serial)) {
        Leftovers left = file.contents().leftovers(ended);
        orphans.adopt(left.since(taken.leftovers), !keep);
        predecessors.put(file, new Taken(serial, left));
      }
      if (ended) {
        predecessors.remove(file);
        if (keep) {
          kept.add(file);
        } else {
          background.execute(() -> remove(file));
        }
      }
    }
    if (!orphans.exist()) {
      kept.forEach(file -> background.execute(() -> remove(file)));
      kept.clear();
    }
  }

  private void remove(StateFile file) {
    try {
      Files.deleteIfExists(file.path());
    } catch (IOException e) {
      log.onWarning("Cannot remove " + file.path() + ": " + e.getMessage());
    }
    release(file);
  }

  private void release(StateFile file) {
    try {
      file.channel().close();
    } catch (IOException e) {
      log.onWarning("Cannot close " + file.path() + ": " + e.getMessage());
    }
  }

  /** Leaves this process's file for the next one only if a window is open or orphaned. */
  @Override
  public void close() {
    predecessors.keySet().forEach(this::release);
    kept.forEach(this::release);
    if (table().isInUse()) {
      release(own);
    } else {
      remove(own);
    }
  }
}
