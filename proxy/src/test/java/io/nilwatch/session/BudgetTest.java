package io.nilwatch.session;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class BudgetTest {
  private final Budget budget = new Budget(1000, 400);

  @Test
  void theDefaultConnectionsFitTheShippedHeap() throws IOException {
    Path options = Path.of(System.getProperty("nilwatch.root"), "config", "jvm.options");
    Matcher flag = Pattern.compile("(?m)^-Xmx(\\d+)m$").matcher(Files.readString(options));
    assertThat(flag.find()).isTrue();
    // The JVM leaves a survivor space out of what it reports.
    long heap = (Long.parseLong(flag.group(1)) - 1) << 20;
    assertThat(Budget.ofHeap(heap).capacity(Budget.BYTES_PER_CONNECTION)).isGreaterThan(20_000);
  }

  @Test
  void connectionsAndWhatTheyRetainShareOneTotal() {
    assertThat(budget.admit(700)).isTrue();
    budget.spend(300);
    assertThat(budget.hasRoom()).isFalse();
    assertThat(budget.admit(1)).isFalse();
    assertThat(budget.isOverdrawn(0)).isFalse();
    budget.spend(50);
    assertThat(budget.isOverdrawn(0)).isTrue();

    budget.dismiss(700);
    assertThat(budget.hasRoom()).isTrue();
    assertThat(budget.hasPlenty()).isFalse();
    assertThat(budget.used()).isEqualTo(350);
  }
}
