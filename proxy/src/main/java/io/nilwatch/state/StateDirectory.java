package io.nilwatch.state;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.nilwatch.orphan.Orphans;
import io.nilwatch.orphan.WindowCounts;
import io.nilwatch.session.OperatorLog;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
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

  /** With the last {@link WindowCounts#orphanSerial} that was seen of each. */
  private final Map<StateFile, Integer> predecessors = new HashMap<>();

  /** Ended in another network namespace: an earlier start of this container, or another proxy. */
  private final List<StateFile> ofUncertainOwner = new ArrayList<>();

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
    StateDirectory state =
        new StateDirectory(StateFile.create(directory, prefix, namespace()), log);
    try (DirectoryStream<Path> paths =
        Files.newDirectoryStream(directory, prefix + "*" + StateFile.SUFFIX)) {
      for (Path path : paths) {
        state.addIfPredecessor(path);
      }
    }
    return state;
  }

  /** Two proxies can listen on one address only from different network namespaces. */
  private static int namespace() throws IOException {
    Path link = Path.of("/proc/self/ns/net");
    return Files.isSymbolicLink(link) ? Files.readSymbolicLink(link).toString().hashCode() : 0;
  }

  private void addIfPredecessor(Path path) throws IOException {
    try {
      if (path.equals(own.path())
          || !Files.getOwner(path, LinkOption.NOFOLLOW_LINKS).equals(Files.getOwner(own.path()))) {
        return;
      }
      StateFile file = StateFile.read(path, own.namespace(), log);
      if (file.namespace() == own.namespace() || file.hasOwnerEnded()) {
        predecessors.put(file, 0);
      } else {
        file.channel().close();
      }
    } catch (NoSuchFileException removedByItsOwner) {
      // It ended with no window open.
    }
  }

  public WindowCounts counts() {
    return own.counts();
  }

  /** Whether {@link #handOver} has anything left to do. */
  public boolean hasPredecessors() {
    return !predecessors.isEmpty() || !ofUncertainOwner.isEmpty();
  }

  /**
   * Passes on the windows that predecessors have orphaned since the last call. Only for a process
   * that has the listen address.
   *
   * @param background for removing files
   */
  public void handOver(Orphans orphans, Executor background) {
    for (StateFile file : List.copyOf(predecessors.keySet())) {
      int serial = file.counts().orphanSerial();
      if (file.hasOwnerEnded()) {
        orphans.adopt(file.counts());
        predecessors.remove(file);
        if (file.namespace() == own.namespace()) {
          background.execute(() -> remove(file));
        } else {
          ofUncertainOwner.add(file);
        }
      } else if (serial != 0 && !Objects.equals(predecessors.put(file, serial), serial)) {
        orphans.adopt(file.counts());
      }
    }
    if (!orphans.exist()) {
      ofUncertainOwner.forEach(file -> background.execute(() -> remove(file)));
      ofUncertainOwner.clear();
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
    ofUncertainOwner.forEach(this::release);
    if (own.counts().anyOpen()) {
      release(own);
    } else {
      remove(own);
    }
  }
}
