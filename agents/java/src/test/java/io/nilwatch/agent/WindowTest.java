package io.nilwatch.agent;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class WindowTest {
  private final Window window = new Window();

  @Test
  void aCutIsToldOnlyInTheLeaseThatWatched() {
    window.apply(Verb.WATCH, 1);
    window.reconnected();
    assertThat(firstNote(1)).endsWith("cut-window\r\n$1\r\n1\r\n");
    assertThat(firstNote(2)).startsWith("*7\r\n").doesNotContain("cut-window");

    window.apply(Verb.WATCH, 2);
    assertThat(firstNote(2)).doesNotContain("cut-window");
    window.reconnected();
    assertThat(firstNote(2)).endsWith("cut-window\r\n$1\r\n1\r\n");

    window.apply(Verb.END, 2);
    assertThat(firstNote(3)).endsWith("cut-window\r\n$1\r\n0\r\n");
  }

  private String firstNote(long lease) {
    Note note = new Note(Verb.MULTI, null, null, 0, lease, null);
    return new String(new NoteEncoder().encode(note, window.cutFor(lease)), ISO_8859_1);
  }
}
