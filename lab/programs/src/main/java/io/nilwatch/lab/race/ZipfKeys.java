package io.nilwatch.lab.race;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;

/** Keys of which the nth is drawn 1/n as often as the first. */
final class ZipfKeys {
  private final List<String> keys;
  private final double[] weightUpTo;

  ZipfKeys(int count) {
    keys = IntStream.rangeClosed(1, count).mapToObj(rank -> "counter:" + rank).toList();
    weightUpTo = IntStream.rangeClosed(1, count).mapToDouble(rank -> 1.0 / rank).toArray();
    Arrays.parallelPrefix(weightUpTo, Double::sum);
  }

  List<String> all() {
    return keys;
  }

  /** Distinct keys, in random order. */
  List<String> draw(int count, Random random) {
    Set<String> drawn = new HashSet<>();
    while (drawn.size() < count) {
      int found = Arrays.binarySearch(weightUpTo, random.nextDouble(weightUpTo[keys.size() - 1]));
      drawn.add(keys.get(found < 0 ? -found - 1 : found));
    }
    List<String> shuffled = new ArrayList<>(drawn);
    Collections.shuffle(shuffled, random);
    return shuffled;
  }
}
