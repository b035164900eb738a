package io.nilwatch.telemetry;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class LogTest {
  private final List<String> lines = new ArrayList<>();
  private long now;
  private final Log log = new Log(LogFormat.TEXT, LogScope.ALL, lines::add, () -> now);

  @Test
  void aStormIsCutShortCountedAndHidesNoOtherTopic() {
    for (int i = 0; i < Log.LINES_PER_PERIOD + 980; i++) {
      log.write(Log.Topic.CONFLICT, () -> "nil");
      log.tick();
    }
    log.write(Log.Topic.WARNING, () -> "Redis is away");
    now += Log.PERIOD.toNanos();
    log.tick();
    log.write(Log.Topic.CONFLICT, () -> "nil again");

    assertThat(lines.subList(Log.LINES_PER_PERIOD, lines.size()))
        .extracting(line -> line.substring(line.indexOf(' ') + 1))
        .containsExactly(
            "WARN Redis is away", "INFO suppressed 980 conflict lines", "INFO nil again");
  }

  @Test
  void aScopeHoldsInEitherFormat() {
    for (LogFormat format : LogFormat.values()) {
      for (LogScope scope : List.of(LogScope.URGENT, LogScope.BUGS)) {
        lines.clear();
        Log scoped = new Log(format, scope, lines::add, () -> now);
        scoped.write(Log.Topic.CONFLICT, () -> "nil");
        scoped.write(Log.Topic.WARNING, () -> "Redis is away");
        scoped.bug(new IllegalStateException());
        assertThat(lines)
            .hasSize(scope == LogScope.URGENT ? 2 : 1)
            .noneMatch(it -> it.contains("INFO"));
        assertThat(lines).last().asString().contains("a fault in nilwatch");
      }
    }
  }

  @Test
  void aMessageStaysOneLine() {
    log.write(Log.Topic.WARNING, () -> "user a\r\nb\033");
    assertThat(lines.get(0)).endsWith("WARN user a??b?");
  }

  @Test
  void aFaultShowsWhereButNotWhat() {
    log.bug(new IllegalStateException("hunter2", new NumberFormatException("hunter2")));
    assertThat(lines.get(0))
        .contains("IllegalStateException", "NumberFormatException", "LogTest.java")
        .doesNotContain("hunter2");
  }
}
