package io.nilwatch.command;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharsetDecoder;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The only way a key becomes output: escaped, cut to length and stripped of secrets. Immutable. */
public final class KeyText {
  private static final int MAX_BYTES = 200;
  private static final int HASH_BYTES = 6;

  private static final Pattern TELLING_WORD =
      Pattern.compile(
          "(?:sess(?:ions?)?|tokens?|secrets?|passw(?:ords?|d)?|api_?keys?)[:/|#._-]?",
          Pattern.CASE_INSENSITIVE);

  /** Every telling word starts with one of these, which are much quicker to look for. */
  private static final List<String> TELLING_STEMS =
      List.of("sess", "token", "secret", "passw", "api");

  /** Too short and too plain to be a bearer secret. */
  private static final String NAMESPACE = "(?:[a-z]{1,8}|[A-Z]{1,8})";

  private static final Pattern ONLY_NAMESPACES =
      Pattern.compile("(?:" + NAMESPACE + ":)?(?:" + NAMESPACE + "[:/|#._-])?");
  private static final Pattern FIRST_NAMESPACE = Pattern.compile(NAMESPACE + ":");
  private static final Pattern LITERAL_SEGMENTS = Pattern.compile("[^*?\\[\\\\]*[:/|#._-]");

  private final List<Glob> redact;
  private final List<Glob> reveal;

  /**
   * @param redact keys to hide besides those whose names tell of a secret
   * @param reveal keys to show even so
   */
  public KeyText(List<Glob> redact, List<Glob> reveal) {
    this.redact = List.copyOf(redact);
    this.reveal = List.copyOf(reveal);
  }

  /** One line of printable text that differs from that of any other key. */
  public String show(Key key) {
    String prefix = prefixIfSecret(key);
    if (prefix != null) {
      return escape(new Key(prefix)) + "[redacted:" + hash(key) + "]";
    }
    int length = key.latin1().length();
    return length <= MAX_BYTES
        ? escape(key)
        : escape(head(key)) + "...[" + length + " bytes:" + hash(key) + "]";
  }

  /** The key with its ids and secrets folded into stars. */
  public String pattern(Key key) {
    String prefix = prefixIfSecret(key);
    return escape(prefix == null ? KeyPattern.of(key) : new Key(prefix + "*"));
  }

  public boolean isSecret(Key key) {
    return prefixIfSecret(key) != null;
  }

  /** Makes other text from a client, such as its name, as safe to print as a key. */
  public static String printable(String text) {
    if (text.length() <= MAX_BYTES && isPlain(text)) {
      return text;
    }
    Key bytes = Key.utf8(text);
    return bytes.latin1().length() <= MAX_BYTES ? escape(bytes) : escape(head(bytes)) + "...";
  }

  /** What may be shown of a secret key, with a star for any gap; null if the key is no secret. */
  private @Nullable String prefixIfSecret(Key key) {
    if (Glob.anyMatches(reveal, key)) {
      return null;
    }
    for (Glob glob : redact) {
      if (glob.matches(key)) {
        // The operator's own words, so nothing of the key is given away.
        return leading(LITERAL_SEGMENTS, Key.utf8(glob.toString()).latin1());
      }
    }
    if (!hasTellingStem(key)) {
      return null;
    }
    Matcher word = TELLING_WORD.matcher(key.latin1());
    if (!word.find()) {
      return null;
    }
    String before = key.latin1().substring(0, word.start());
    return ONLY_NAMESPACES.matcher(before).matches()
        ? before + word.group()
        : leading(FIRST_NAMESPACE, before) + "*" + word.group();
  }

  private static boolean hasTellingStem(Key key) {
    String name = key.latin1().toLowerCase(Locale.ROOT);
    for (String stem : TELLING_STEMS) {
      if (name.contains(stem)) {
        return true;
      }
    }
    return false;
  }

  private static String leading(Pattern pattern, String text) {
    Matcher matcher = pattern.matcher(text);
    return matcher.lookingAt() ? matcher.group() : "";
  }

  private static Key head(Key key) {
    return new Key(key.latin1().substring(0, MAX_BYTES));
  }

  private static boolean isPlain(String text) {
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      if (c < ' ' || c > '~' || c == '\\') {
        return false;
      }
    }
    return true;
  }

  private static String escape(Key key) {
    if (isPlain(key.latin1())) {
      return key.latin1();
    }
    ByteBuffer bytes = ByteBuffer.wrap(key.bytes());
    CharBuffer valid = CharBuffer.allocate(bytes.remaining());
    CharsetDecoder decoder = UTF_8.newDecoder();
    StringBuilder text = new StringBuilder();
    while (bytes.hasRemaining()) {
      boolean malformed = decoder.decode(bytes, valid.clear(), true).isError();
      valid.flip().codePoints().forEach(codePoint -> append(codePoint, text));
      if (malformed) {
        appendHex(bytes.get(), text);
      }
    }
    return text.toString();
  }

  private static void append(int codePoint, StringBuilder text) {
    if (codePoint == '\\') {
      text.append("\\\\");
    } else if (isPrintable(codePoint)) {
      text.appendCodePoint(codePoint);
    } else {
      for (byte b : Character.toString(codePoint).getBytes(UTF_8)) {
        appendHex(b, text);
      }
    }
  }

  private static boolean isPrintable(int codePoint) {
    return switch (Character.getType(codePoint)) {
      case Character.CONTROL,
          Character.FORMAT,
          Character.LINE_SEPARATOR,
          Character.PARAGRAPH_SEPARATOR,
          Character.PRIVATE_USE,
          Character.UNASSIGNED ->
          false;
      case Character.SPACE_SEPARATOR -> codePoint == ' ';
      default -> true;
    };
  }

  private static void appendHex(byte b, StringBuilder text) {
    text.append("\\x").append(HexFormat.of().toHexDigits(b));
  }

  /** Unsalted, so that every proxy gives a key the same name. */
  private static String hash(Key key) {
    try {
      byte[] digest = MessageDigest.getInstance("SHA-256").digest(key.bytes());
      return HexFormat.of().formatHex(digest, 0, HASH_BYTES);
    } catch (NoSuchAlgorithmException e) {
      throw new IllegalStateException("Every JVM has SHA-256", e);
    }
  }
}
