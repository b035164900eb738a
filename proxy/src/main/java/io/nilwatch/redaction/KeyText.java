package io.nilwatch.redaction;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.nilwatch.command.Fields;
import io.nilwatch.command.Glob;
import io.nilwatch.command.Key;
import io.nilwatch.command.KeyPattern;
import io.nilwatch.command.Letters;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharsetDecoder;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The only way a key becomes output: escaped, cut to length and stripped of secrets. Thread-safe.
 */
public final class KeyText {
  private static final int MAX_BYTES = 200;
  private static final int LONGEST_ABBREVIATION = 4;

  /** Too short and too plain to be a bearer secret. */
  private static final String NAMESPACE = "(?:[a-z]{1,8}|[A-Z]{1,8})";

  private static final Pattern ONLY_NAMESPACES =
      Pattern.compile("(?:" + NAMESPACE + ":)?(?:" + NAMESPACE + "[:/|#._-])?");
  private static final Pattern FIRST_NAMESPACE = Pattern.compile(NAMESPACE + ":");
  private static final Pattern LITERAL_SEGMENTS = Pattern.compile("[^*?\\[\\\\]*[:/|#._-]");

  private static final int REMEMBERED = 256;

  private record Spellings(Key key, String shown, String pattern) {}

  /** Looking for secrets is slow, and a hot key comes again and again. Races only lose entries. */
  private final @Nullable Spellings[] remembered = new Spellings[REMEMBERED];

  private final List<Glob> redact;
  private final List<Glob> reveal;
  private final KeyDigest digest;

  /**
   * @param redact keys to hide besides those whose words or shapes tell of a secret
   * @param reveal keys to show even so
   */
  public KeyText(List<Glob> redact, List<Glob> reveal) {
    this(redact, reveal, null);
  }

  /** With the salt under which all sidecars of a fleet give a secret key the same name. */
  public KeyText(List<Glob> redact, List<Glob> reveal, byte @Nullable [] fleetSalt) {
    this.digest = new KeyDigest(fleetSalt);
    this.redact = List.copyOf(redact);
    this.reveal = List.copyOf(reveal);
  }

  /** One line of printable text that differs from that of any other key. */
  public String show(Key key) {
    return spellingsOf(key).shown;
  }

  /** The key with its ids and secrets folded into stars. */
  public String pattern(Key key) {
    return spellingsOf(key).pattern;
  }

  private Spellings spellingsOf(Key key) {
    int slot = Key.slot(key.hashCode(), REMEMBERED);
    Spellings found = remembered[slot];
    if (found == null || !found.key.equals(key)) {
      String prefix = prefixIfSecret(key);
      found = new Spellings(key, show(key, prefix), pattern(key, prefix));
      if (key.latin1().length() <= MAX_BYTES) {
        remembered[slot] = found;
      }
    }
    return found;
  }

  private String show(Key key, @Nullable String prefix) {
    if (prefix != null) {
      return escape(new Key(prefix)) + "[redacted:" + digest.ofSecret(key) + "]";
    }
    int length = key.latin1().length();
    return length <= MAX_BYTES
        ? escape(key)
        : escape(head(key)) + "...[" + length + " bytes:" + KeyDigest.plain(key) + "]";
  }

  private static String pattern(Key key, @Nullable String prefix) {
    if (prefix == null) {
      return escape(KeyPattern.of(key));
    }
    return escape(new Key(prefix.endsWith("*") ? prefix : prefix + "*"));
  }

  public boolean isSecret(Key key) {
    return prefixIfSecret(key) != null;
  }

  /** The same fields, with each secret one redacted. */
  public Fields withoutSecrets(Key hash, Fields fields) {
    List<Key> names = new ArrayList<>();
    List<String> redacted = new ArrayList<>(fields.redacted());
    for (Key field : fields.names()) {
      if (isSecret(hash, field)) {
        redacted.add(redacted(field));
      } else {
        names.add(field);
      }
    }
    return Fields.of(names, redacted, fields.all());
  }

  /** The same on all members of a fleet, whichever fields each takes for secrets. */
  public String redacted(Key field) {
    return "[redacted:" + digest.ofSecret(field) + "]";
  }

  /** The fields of a hash named {@code tokens} are the tokens, however plain they look. */
  private boolean isSecret(Key hash, Key field) {
    Key both = new Key(hash.latin1() + ":" + field.latin1());
    return isSecret(field)
        || (!Glob.anyMatches(reveal, both) && (isSecret(hash) || isSecret(both)));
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
    String name = key.latin1();
    SecretWords.Span word = SecretWords.find(name);
    int shape = SecretShapes.find(name);
    if (word != null && word.start() < shape) {
      int end = Letters.isSeparator(Letters.at(name, word.end())) ? word.end() + 1 : word.end();
      return namespaces(name.substring(0, word.start()))
          + name.substring(word.start(), Math.min(end, shape));
    }
    if (shape == SecretShapes.NONE) {
      return null;
    }
    String before = name.substring(0, shape);
    // Any word but the shape's own may tell of a second secret, in front of this one.
    boolean onlyShape =
        word == null || name.substring(word.start(), word.end()).equalsIgnoreCase("bearer");
    return onlyShape ? KeyPattern.of(new Key(before)).latin1() : namespaces(before);
  }

  /** The harmless start of text that may hold a secret, with a star for the rest. */
  private static String namespaces(String text) {
    String shown = ONLY_NAMESPACES.matcher(text).matches() ? text : leading(FIRST_NAMESPACE, text);
    int start = 0;
    while (start < shown.length()) {
      int end = Letters.wordEnd(shown, start);
      if (end - start > LONGEST_ABBREVIATION && Letters.lookRandom(shown, start, end)) {
        break;
      }
      start = end;
    }
    return start == text.length() ? text : text.substring(0, start) + "*";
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
}
