package io.nilwatch.agent;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Turns the notes of one client's connection object into bytes, for one socket after another. */
public final class NoteEncoder {
  private static final String PROCESS =
      Long.toString(ThreadLocalRandom.current().nextLong() >>> 1, Character.MAX_RADIX) + "-";
  private static final AtomicLong CONNECTIONS = new AtomicLong();

  private final long connection = CONNECTIONS.incrementAndGet();
  private long reconnects = -1;
  private boolean introduced;

  // Outside a trace, one note is mostly the same as the last.
  private Note last = Note.NONE;
  private byte[] lastBytes = {};

  public void connected() {
    reconnects++;
    introduced = false;
  }

  /** Whether this socket has had its first note. */
  public boolean isIntroduced() {
    return introduced;
  }

  /** The bytes to send, or null for none. Only a socket's first note says {@code cutWindow}. */
  public byte @Nullable [] encode(Note note, Window.Cut cutWindow) {
    if (introduced && note.isEmpty()) {
      return null;
    }
    if (introduced && isLikeLast(note)) {
      return lastBytes;
    }
    StringBuilder text = new StringBuilder(160);
    int fields = add(text, "site", note.site()) + add(text, "trace", note.trace());
    fields += add(text, "caller", note.thread() == 0 ? null : PROCESS + note.thread());
    fields += add(text, "lease", note.lease() == 0 ? null : Long.toString(note.lease()));
    if (!introduced) {
      fields += add(text, "connection", PROCESS + connection);
      fields += add(text, "reconnects", Long.toString(reconnects));
      if (cutWindow != Window.Cut.UNSURE) {
        fields += add(text, "cut-window", cutWindow == Window.Cut.YES ? "1" : "0");
      }
    }
    text.insert(0, "*" + (1 + 2 * fields) + "\r\n$8\r\nNILWATCH\r\n");
    byte[] bytes = text.toString().getBytes(ISO_8859_1);
    if (introduced && note.site() == null && note.trace() == null) {
      last = note;
      lastBytes = bytes;
    }
    introduced = true;
    return bytes;
  }

  /** For a note with no command, which is never a socket's first. */
  public byte @Nullable [] encodeAlone(Note note) {
    return introduced ? encode(note, Window.Cut.NO) : null;
  }

  private boolean isLikeLast(Note note) {
    return note.site() == null
        && note.trace() == null
        && note.thread() == last.thread()
        && note.lease() == last.lease();
  }

  private static int add(StringBuilder text, String field, @Nullable String value) {
    if (value == null) {
      return 0;
    }
    text.append('$').append(field.length()).append("\r\n").append(field).append("\r\n");
    text.append('$').append(value.length()).append("\r\n").append(value).append("\r\n");
    return 1;
  }
}
