package io.nilwatch.junit;

import java.util.List;

/** What may differ from test to test on one proxy. */
record Choices(boolean provoke, List<String> failOn) {
  Choices {
    if (!failOn.stream().allMatch(word -> word.matches("[\\w-]+"))) {
      throw new IllegalArgumentException(
          "each of " + failOn + " must be one word: a rule, mistakes, all or none");
    }
  }
}
