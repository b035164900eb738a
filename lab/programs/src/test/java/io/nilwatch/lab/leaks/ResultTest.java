package io.nilwatch.lab.leaks;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ResultTest {
  @ParameterizedTest
  @CsvSource({
    "DEFAULT, RELEASED_LEAK, 0, true",
    "DEFAULT, RELEASED_LEAK, 1, false",
    "DEFAULT, NOTHING, 0, false",
    "HEAL, LIVE_LEAK, 0, true",
    "HEAL, RELEASED_LEAK, 0, false",
    "HEAL_AT_ONCE, LIVE_LEAK, 0, false"
  })
  void failsOnALostUpdateOrADropThatItsRouteRulesOut(
      Route route, Inheritance dropped, long lost, boolean asPromised) {
    Result result = new Result(Load.LOW, route, List.of(dropped), List.of(dropped), 5, lost);
    assertThat(result.isAsPromised()).isEqualTo(asPromised);
  }
}
