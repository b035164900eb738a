package io.nilwatch.command;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** Short names are looked up a word at a time, and must be found exactly as long ones are. */
class CommandTableTest {
  private static final CommandTable TABLE = BuiltinCommands.TABLE;
  private static final Map<String, Command> BY_NAME =
      TABLE.commands().stream().collect(Collectors.toMap(Command::name, command -> command));

  private static void assertFoundByNameAlone(String name) {
    StringBuilder upperCase = new StringBuilder();
    name.chars().forEach(c -> upperCase.append((char) (c >= 'a' && c <= 'z' ? c - 32 : c)));
    for (String behind : new String[] {"", "NX\r\n$1\r\nk\r\n"}) {
      assertThat(TABLE.find(Requests.bytes(name + behind), 0, name.length()))
          .as(name)
          .isSameAs(BY_NAME.get(upperCase.toString()));
    }
  }

  @Test
  void everyCommandIsFoundInEitherCase() {
    assertThat(BY_NAME).containsKeys("GET", "ZINCRBY", "ZREMRANGEBYSCORE");
    for (String name : BY_NAME.keySet()) {
      assertFoundByNameAlone(name);
      assertFoundByNameAlone(name.toLowerCase(Locale.ROOT));
    }
  }

  @Test
  void noOtherByteStandsForALetterOrForTheEnd() {
    for (String name : new String[] {"SET", "EXEC", "FLUSHALL"}) {
      for (char other = 0; other < 256; other++) {
        assertFoundByNameAlone(name + other);
        for (int at = 0; at < name.length(); at++) {
          assertFoundByNameAlone(name.substring(0, at) + other + name.substring(at + 1));
        }
      }
    }
  }
}
