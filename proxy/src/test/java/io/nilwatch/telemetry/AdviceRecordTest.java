package io.nilwatch.telemetry;

import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.blame.Advice;
import io.nilwatch.blame.Advice.Remedy;
import io.nilwatch.command.Glob;
import io.nilwatch.command.Key;
import io.nilwatch.command.KeyText;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class AdviceRecordTest {
  @Test
  void theFlagCoversEveryKeyOfTheWindow() {
    AdviceRecord advice = advise(Remedy.HEAL_AT_ONCE, "cart:{1}", "cart:{2}", "stock:9");
    assertThat(advice.flag()).isEqualTo("--heal-at-once 'cart:{*}' --heal-at-once 'stock:*'");
    assertThat(advice.text())
        .contains("40 named the key, 2 left it alone and 1 watched it twice")
        .endsWith(advice.flag())
        .doesNotContain("wide");
  }

  @Test
  void aSecretKeyGivesAWiderPatternAndSaysSo() {
    AdviceRecord advice = advise(Remedy.HEAL, "session:onlyletters");
    assertThat(advice.flag()).isEqualTo("--heal 'session:*'");
    assertThat(advice.text()).contains("wide").doesNotContain("onlyletters");
  }

  @Test
  void neverAdvisesToHealEverything() {
    assertThat(advise(Remedy.HEAL, "1234").flag()).isEqualTo("--heal '1234'");
    assertThat(advise(Remedy.HEAL, "order\n17").flag()).isNull();
  }

  @Test
  void theFlagIsQuotedForAShell() {
    assertThat(advise(Remedy.HEAL, "it's:x").flag()).isEqualTo("--heal 'it'\\''s:*'");
  }

  @Test
  void withoutAFlagItSaysWhy() {
    String[] unrelated = IntStream.range(0, 9).mapToObj(Events::word).toArray(String[]::new);
    assertThat(advise(Remedy.NONE_USED_AS_GUARD, "lock:1").text()).contains("drop that guard");
    assertThat(advise(Remedy.NONE_WATCHED_TWICE, "job:1").text()).contains("drop the first watch");
    assertThat(advise(Remedy.HEAL, unrelated).text()).contains("no short list");
    assertThat(advise(Remedy.NONE_USED_AS_GUARD, "lock:1").flag()).isNull();
  }

  private static AdviceRecord advise(Remedy remedy, String... keys) {
    return AdviceRecord.of(
        new Advice(Stream.of(keys).map(Key::utf8).toList(), new Advice.Usage(40, 2, 1), remedy),
        new KeyText(List.of(new Glob("it's:*")), List.of()));
  }
}
