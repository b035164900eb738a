package io.nilwatch.agent;

import static org.assertj.core.api.Assertions.assertThat;

import io.nilwatch.example.Callback;
import org.junit.jupiter.api.Test;

class SitesTest {
  @Test
  void aBridgeMethodTakesNoCallersPlace() {
    assertThat(Callback.handleRequest(Sites::current).lines())
        .containsExactly(
            "Callback.java:18 io.nilwatch.example.Callback.apply",
            "Callback.java:13 io.nilwatch.example.Callback.checkOut",
            "Callback.java:9 io.nilwatch.example.Callback.handleRequest");
  }
}
