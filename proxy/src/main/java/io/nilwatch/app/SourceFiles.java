package io.nilwatch.app;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.toSet;

import io.nilwatch.note.Site.Frame;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Finds the files that frames name, under one directory. A frame is a client's text, so it is only
 * ever compared with what a walk of that directory has found, and the walk follows no link.
 */
final class SourceFiles {
  private static final int MOST_ENTRIES = 200_000;
  private static final int HEAD_BYTES = 16 * 1024;
  private static final Pattern NOT_OURS =
      Pattern.compile("\\..+|node_modules|(site|dist)-packages");
  private static final Pattern JVM_FILE = Pattern.compile(".+\\.(java|kt|scala|groovy)");
  private static final Pattern PACKAGE = Pattern.compile("(?m)^[ \\t]*package\\s+([\\w.]+)");

  private final Path directory;
  private final Path repository;
  private final Map<String, List<Path>> byName = new HashMap<>();
  private final Map<Frame, Optional<String>> found = new HashMap<>();

  SourceFiles(Path directory, Collection<Frame> frames) throws IOException {
    this.directory = directory.toRealPath();
    repository =
        Stream.iterate(this.directory, it -> it != null, Path::getParent)
            .filter(it -> Files.exists(it.resolve(".git")))
            .findFirst()
            .orElse(this.directory);
    if (!frames.isEmpty()) {
      walk(frames.stream().map(SourceFiles::nameOf).collect(toSet()));
    }
    frames.forEach(frame -> found.computeIfAbsent(frame, this::find));
  }

  /** From the repository's root, for one of the frames that were given. */
  Optional<String> pathOf(Frame frame) {
    return found.getOrDefault(frame, Optional.empty());
  }

  private void walk(Set<String> names) throws IOException {
    Files.walkFileTree(
        directory,
        new SimpleFileVisitor<>() {
          private int entries;

          @Override
          public FileVisitResult preVisitDirectory(Path path, BasicFileAttributes attributes) {
            boolean skip = NOT_OURS.matcher(String.valueOf(path.getFileName())).matches();
            return skip && !path.equals(directory) ? FileVisitResult.SKIP_SUBTREE : next();
          }

          @Override
          public FileVisitResult visitFile(Path path, BasicFileAttributes attributes) {
            String name = String.valueOf(path.getFileName());
            if (attributes.isRegularFile() && names.contains(name)) {
              byName.computeIfAbsent(name, any -> new ArrayList<>()).add(path);
            }
            return next();
          }

          @Override
          public FileVisitResult visitFileFailed(Path path, IOException unreadable) {
            return next();
          }

          private FileVisitResult next() {
            return ++entries < MOST_ENTRIES ? FileVisitResult.CONTINUE : FileVisitResult.TERMINATE;
          }
        });
  }

  /** The shallowest wins, since a build's copy of a file lies deeper than the file. */
  private Optional<String> find(Frame frame) {
    return byName.getOrDefault(nameOf(frame), List.of()).stream()
        .sorted(comparing(Path::getNameCount).thenComparing(Path::toString))
        .filter(path -> isFileOf(frame, path))
        .findFirst()
        .map(path -> slashed(repository.relativize(path).toString()));
  }

  private static boolean isFileOf(Frame frame, Path path) {
    String file = slashed(frame.file());
    String whole = slashed(path.toString());
    if (!JVM_FILE.matcher(file).matches()) {
      // The tests may have run in a directory further down.
      return whole.equals(file) || whole.endsWith("/" + file);
    }
    try (InputStream in = Files.newInputStream(path)) {
      Matcher declared = PACKAGE.matcher(new String(in.readNBytes(HEAD_BYTES), ISO_8859_1));
      String prefix = declared.find() ? declared.group(1) + "." : "";
      return frame.function().matches(Pattern.quote(prefix) + "[^.]+\\.[^.]+");
    } catch (IOException unreadable) {
      return false;
    }
  }

  private static String nameOf(Frame frame) {
    return slashed(frame.file()).replaceFirst(".*/", "");
  }

  private static String slashed(String path) {
    return path.replace('\\', '/');
  }
}
