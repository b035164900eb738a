package io.nilwatch.note;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import io.netty.buffer.ByteBuf;
import io.nilwatch.resp.ArgumentSink;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Reads the fields of one connection's notes, and skips those that it cannot use. */
public final class NoteFields implements ArgumentSink {
  private static final int MAX_FIELDS = 16;
  private static final int MAX_NAME = 16;
  private static final int MAX_ID = 64;
  private static final int MAX_DIGITS = 18;
  private static final int BYTES_PER_NOTE = 256;

  /** An application has few sites, and sends each again and again. */
  private static final LoadingCache<String, Optional<Site>> SITES =
      Caffeine.newBuilder()
          .maximumSize(512)
          .executor(Runnable::run)
          .build(text -> Optional.ofNullable(Site.parse(text)));

  @SuppressWarnings("ImmutableEnumChecker")
  private enum Field {
    SITE("site", Site.MAX_BYTES),
    TRACE("trace", Traceparent.LENGTH),
    CALLER("caller", MAX_ID),
    LEASE("lease", MAX_DIGITS),
    CUT_WINDOW("cut-window", 1);

    static final Field[] ALL = values();

    final String name;
    final int maxBytes;

    Field(String name, int maxBytes) {
      this.name = name;
      this.maxBytes = maxBytes;
    }
  }

  private @Nullable Field field;
  private int valueIndex;
  private @Nullable Site site;
  private int siteBytes;
  private @Nullable String trace;
  private @Nullable String caller;
  private long lease;
  private long cutWindow;

  @Override
  public void begin(int argumentCount) {
    field = null;
    site = null;
    siteBytes = 0;
    trace = null;
    caller = null;
    lease = 0;
    cutWindow = -1;
  }

  @Override
  public boolean wants(int index, int length) {
    return index % 2 == 1
        ? index < 2 * MAX_FIELDS && length <= MAX_NAME
        : field != null && index == valueIndex && length <= field.maxBytes;
  }

  @Override
  public void take(int index, ByteBuf buffer, int offset, int length) {
    if (index % 2 == 1) {
      field = fieldNamed(buffer, offset, length);
      valueIndex = index + 1;
    } else if (field != null && length > 0) {
      takeValue(field, buffer, offset, length);
    }
  }

  private void takeValue(Field of, ByteBuf buffer, int offset, int length) {
    switch (of) {
      case SITE -> {
        site = SITES.get(buffer.toString(offset, length, UTF_8)).orElse(null);
        siteBytes = site == null ? 0 : length;
      }
      case TRACE -> {
        String text = buffer.toString(offset, length, ISO_8859_1);
        trace = Traceparent.isValid(text) ? text : null;
      }
      case CALLER -> caller = buffer.toString(offset, length, ISO_8859_1);
      case LEASE -> lease = Math.max(0, number(buffer, offset, length));
      case CUT_WINDOW -> cutWindow = number(buffer, offset, length);
    }
  }

  private static @Nullable Field fieldNamed(ByteBuf buffer, int offset, int length) {
    for (Field known : Field.ALL) {
      if (known.name.length() == length && Opening.of(known.name, buffer, offset) == Opening.YES) {
        return known;
      }
    }
    return null;
  }

  /** Or -1. */
  private static long number(ByteBuf buffer, int offset, int length) {
    long value = 0;
    for (int at = offset; at < offset + length; at++) {
      int digit = buffer.getByte(at) - '0';
      if (digit < 0 || digit > 9) {
        return -1;
      }
      value = value * 10 + digit;
    }
    return value;
  }

  /** Of the note that has just been read, as are the two below. */
  public Note note() {
    return new Note(site, trace, caller, lease, BYTES_PER_NOTE + siteBytes);
  }

  /** Whether it says how the client's last socket ended. */
  public boolean isIntroduction() {
    return cutWindow == 0 || cutWindow == 1;
  }

  public boolean wasCutInWindow() {
    return cutWindow == 1;
  }
}
