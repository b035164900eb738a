package io.nilwatch.lab.leaks;

import java.util.ArrayList;
import java.util.List;

/** How the pool reaches Redis. */
enum Route {
  DIRECT("direct"),
  DEFAULT("default"),
  HEAL("--heal"),
  HEAL_AT_ONCE("--heal-at-once");

  final String label;

  Route(String label) {
    this.label = label;
  }

  String[] flags() {
    List<String> flags =
        new ArrayList<>(List.of("--release-after", Shop.RELEASE_AFTER.toMillis() + "ms"));
    if (this == HEAL || this == HEAL_AT_ONCE) {
      flags.addAll(List.of(label, "stock:*"));
    }
    return flags.toArray(String[]::new);
  }

  boolean mayDrop(Inheritance inherited) {
    return switch (inherited) {
      case NOTHING -> false;
      case RELEASED_LEAK -> this == DIRECT || this == DEFAULT;
      case LIVE_LEAK -> this != HEAL_AT_ONCE;
    };
  }
}
