package io.nilwatch.note;

import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The W3C header: a version, a trace's id, a span's id and flags, in hex with dashes between. */
public final class Traceparent {
  static final int LENGTH = 55;

  private static final int TRACE_AT = 3;
  private static final int SPAN_AT = 36;
  private static final int FLAGS_AT = 53;
  private static final int TRACE_LENGTH = 32;
  private static final int SPAN_LENGTH = 16;
  private static final String ZEROS = "0".repeat(TRACE_LENGTH);

  private static final int[] IS_DIGIT =
      IntStream.range(0, 128).map(it -> "0123456789abcdef".indexOf(it) < 0 ? 0 : 1).toArray();

  private Traceparent() {}

  /** With no branch on the random digits, as an agent may send one with every command. */
  public static boolean isValid(String text) {
    if (text.length() != LENGTH) {
      return false;
    }
    int digits = 0;
    for (int i = 0; i < LENGTH; i++) {
      digits += IS_DIGIT[Math.min(text.charAt(i), IS_DIGIT.length - 1)];
    }
    return digits == LENGTH - 3
        && text.charAt(TRACE_AT - 1) == '-'
        && text.charAt(SPAN_AT - 1) == '-'
        && text.charAt(FLAGS_AT - 1) == '-'
        && !text.regionMatches(TRACE_AT, ZEROS, 0, TRACE_LENGTH)
        && !text.regionMatches(SPAN_AT, ZEROS, 0, SPAN_LENGTH);
  }

  public static boolean isSampled(@Nullable String valid) {
    return valid != null && (Character.digit(valid.charAt(valid.length() - 1), 16) & 1) != 0;
  }

  public static boolean haveOneTrace(@Nullable String one, @Nullable String other) {
    return one != null
        && other != null
        && one.regionMatches(TRACE_AT, other, TRACE_AT, TRACE_LENGTH);
  }
}
