package io.nilwatch.telemetry;

import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.junit.jupiter.api.Test;

class ConflictMetricsTest {
  private static final int SEATS = ConflictMetrics.MAX_PATTERNS + ConflictMetrics.MAX_HOT_KEYS;

  private final PrometheusMeterRegistry registry = new Metrics().registry;
  private final ConflictMetrics metrics = new ConflictMetrics(registry, "shop");

  @Test
  void aMillionKeysAndPatternsNeitherGrowNorChurnTheSeries() {
    Set<Object> everRegistered = new HashSet<>();
    registry.config().onMeterAdded(meter -> everRegistered.add(meter.getId()));
    for (int i = 0; i < 1_000_000; i++) {
      count("once:" + i);
      if (i > 500_000 && i % 100 == 0) {
        count("hot");
      }
    }
    assertThat(everRegistered).hasSizeLessThanOrEqualTo(SEATS + 4);
    assertThat(scrape().sum("nilwatch_hot_key_conflicts_total{key=\"hot\"}")).isGreaterThan(4900);
    assertThat(conflicts("hot")).isGreaterThan(4900);
    assertThat(conflicts("(other)")).isGreaterThan(999_000);
  }

  @Test
  void hotPatternsThatComeAndGoGiveUpTheirSeats() {
    int fixedMeters = registry.getMeters().size();
    for (int era = 0; era < 20; era++) {
      for (int minute = 0; minute < 5; minute++) {
        for (int i = 0; i < 20 * 20; i++) {
          count("era" + era + ":" + i % 20);
        }
        metrics.fade();
      }
      assertThat(conflicts("era" + era + ":7")).isPositive();
      assertThat(scrape().series("nilwatch_hot_key")).allMatch(contains("era" + era + ":"));
    }
    assertThat(registry.getMeters()).hasSizeLessThanOrEqualTo(fixedMeters + SEATS + 2);
    assertThat(scrape().series("nilwatch_conflicts_total")).hasSize(ConflictMetrics.MAX_PATTERNS);
  }

  @Test
  void aRarePatternGetsTheSeatOfOneThatWentQuiet() {
    for (int i = 0; i < ConflictMetrics.MAX_PATTERNS; i++) {
      count("old:" + i);
    }
    count("early");
    for (int minute = 0; minute < 10; minute++) {
      metrics.fade();
    }
    count("late");
    assertThat(conflicts("early")).isZero();
    assertThat(conflicts("late")).isEqualTo(1);
  }

  @Test
  void writingServicesAreBoundedAndTheRestCountAsOther() {
    for (int i = 0; i < 1000; i++) {
      metrics.count(Events.peerWrite("k", i % 2 == 0 ? "worker" : Events.word(i), "pod"));
    }
    String series = "nilwatch_service_conflicts_total{loser_service=\"shop\",writer_service=";
    assertThat(scrape().series(series)).hasSize(ConflictMetrics.MAX_SERVICE_PAIRS + 1);
    assertThat(scrape().sum(series + "\"worker\"}")).isEqualTo(500);
    assertThat(scrape().sum(series)).isEqualTo(1000);
  }

  private static Predicate<String> contains(String text) {
    return line -> line.contains(text);
  }

  private void count(String name) {
    Summary.Culprit expiry =
        new Summary.Culprit(
            "expired", null, null, 1, 1, null, List.of(), null, "", null, null, null);
    metrics.count(new ConflictKind(name, name, 0, "(expiry)", expiry, null));
  }

  private double conflicts(String pattern) {
    return scrape()
        .sum("nilwatch_conflicts_total{cause=\"expired\",key_pattern=\"" + pattern + "\"}");
  }

  private Scrape scrape() {
    return new Scrape(registry.scrape());
  }
}
