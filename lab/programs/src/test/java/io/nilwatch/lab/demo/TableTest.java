package io.nilwatch.lab.demo;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.List;
import org.junit.jupiter.api.Test;

class TableTest {
  @Test
  void brokenPromiseIsShownAsMeasuredAndFailsTheRun() {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    Table table = new Table(new PrintStream(out, true, UTF_8));

    table.print(
        new SlowOwnerScene(),
        List.of(lost(Mode.DIRECT, 0), lost(Mode.DEFAULT, 3), lost(Mode.HEAL, 0)));

    assertThat(table.finish()).isOne();
    assertThat(out.toString(UTF_8))
        .contains("3 of 4 (!)", "nilwatch, lost: expected 0 of 4, got 3 of 4")
        .doesNotContain("Every outcome");
  }

  private static Observations lost(Mode mode, int count) {
    Observations seen = new Observations(mode);
    seen.count("lost", count, 0, 4);
    return seen;
  }
}
