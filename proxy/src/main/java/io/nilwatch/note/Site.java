package io.nilwatch.note;

import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Where in the application a command was sent from. It is the user's text, less control characters.
 *
 * @param frames one to three, innermost first
 */
public record Site(List<Frame> frames) {
  public static final int MAX_BYTES = 1024;

  private static final int MAX_FRAMES = 3;
  private static final Pattern FRAME = Pattern.compile("(.+?):(\\d{1,9})(?: (.*))?");
  private static final Pattern UNPRINTABLE = Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]");

  /**
   * One line of code.
   *
   * @param function empty if the agent gave none
   */
  public record Frame(String file, int line, String function) {
    /** As in {@code Cart.java:42}. */
    public String place() {
      return file + ":" + line;
    }

    public boolean isInFunctionOf(Frame other) {
      return file.equals(other.file) && function.equals(other.function);
    }

    @Override
    public String toString() {
      return function.isEmpty() ? place() : place() + " " + function;
    }
  }

  /** Null unless the first line is a frame. */
  public static @Nullable Site parse(String text) {
    List<Frame> frames =
        text.lines()
            .limit(MAX_FRAMES)
            .map(line -> FRAME.matcher(UNPRINTABLE.matcher(line).replaceAll("\uFFFD")))
            .takeWhile(Matcher::matches)
            .map(Site::frameOf)
            .toList();
    return frames.isEmpty() ? null : new Site(frames);
  }

  private static Frame frameOf(Matcher line) {
    String function = line.group(3);
    return new Frame(
        line.group(1), Integer.parseInt(line.group(2)), function == null ? "" : function);
  }

  public Frame innermost() {
    return frames.get(0);
  }

  public boolean sharesFunctionWith(Site other) {
    return frames.stream().anyMatch(frame -> other.frames.stream().anyMatch(frame::isInFunctionOf));
  }

  /** As {@link #parse} reads it. */
  @Override
  public String toString() {
    return frames.stream().map(Frame::toString).collect(Collectors.joining("\n"));
  }
}
